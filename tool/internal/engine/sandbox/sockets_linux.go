package sandbox

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// endpoint reads a struct sockaddr. It is not ok if that names nothing beyond the kernel, as with netlink.
func (r *request) endpoint(address, size uint64) (e endpoint, ok bool, errno unix.Errno) {
	size = min(uint64(uint32(size)), unix.SizeofSockaddrAny)
	if address == 0 || size <= 2 {
		return e, false, 0
	}
	var raw [unix.SizeofSockaddrAny]byte
	if r.read(address, raw[:size]) < int(size) {
		return e, false, unix.EACCES
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		e.ip = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		e.ip = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	case unix.AF_UNIX:
		if path, _, _ := bytes.Cut(raw[2:size], []byte{0}); len(path) > 0 {
			e.path = string(path)
		} else {
			e.path = "@" + strings.TrimRight(string(raw[3:size]), "\x00")
		}
	case unix.AF_PACKET, unix.AF_VSOCK:
		e.path = "@a raw link or another machine"
	default:
		return e, false, 0
	}
	return e, true, 0
}

func (e endpoint) isFile() bool { return e.path != "" && e.path[0] != '@' }

func (r *request) bind() unix.Errno {
	switch e, ok, errno := r.endpoint(r.args[1], r.args[2]); {
	case !ok:
		return errno
	case e.isFile():
		return r.change(r.name(e.path), creates)
	case !r.mayBind(e):
		return unix.EADDRINUSE
	}
	return 0
}

func (r *request) reach(address, size uint64) unix.Errno {
	e, ok, errno := r.endpoint(address, size)
	if !ok {
		return errno
	}
	exists := true
	if e.isFile() {
		var real string
		if real, exists = locate(r.name(e.path), true); real != "" {
			e.path = real
		}
	}
	if !r.mayReach(e, exists) {
		return unix.EACCES
	}
	return 0
}

// send checks the addresses in an array of struct mmsghdr, or in one struct msghdr, which starts alike.
func (r *request) send(messages uint64) unix.Errno {
	const stride, most = 64, 1024
	for i := range min(uint64(uint32(messages)), most) {
		var header [12]byte
		if r.read(r.args[1]+i*stride, header[:]) < len(header) {
			return unix.EACCES
		}
		if errno := r.reach(binary.NativeEndian.Uint64(header[:]), uint64(binary.NativeEndian.Uint32(header[8:]))); errno != 0 {
			return errno
		}
	}
	return 0
}

// findServices reads /proc. If it cannot, every port counts as a service's.
func findServices() (s services) {
	if limits := fields("/proc/sys/net/ipv4/ip_local_port_range"); len(limits) == 2 {
		s.firstEphemeral, s.lastEphemeral = uint16(number(limits[0])), uint16(number(limits[1]))
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			const listening = "0A"
			if columns := strings.Fields(line); len(columns) > 3 && columns[3] == listening {
				_, hex, _ := strings.Cut(columns[1], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				s.listening = append(s.listening, uint16(port))
			}
		}
	}
	return s
}
