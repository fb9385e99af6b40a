package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An endpoint is the address of a socket.
type endpoint struct {
	ip   netip.AddrPort
	path string // of a Unix socket; an abstract name starts with @
}

func (e endpoint) String() string {
	if e.path != "" {
		return e.path
	}
	return e.ip.String()
}

// key stands for every host on one port, since a name may resolve to another address each time.
func (e endpoint) key() string {
	if e.path != "" {
		return e.path
	}
	return "port " + strconv.Itoa(int(e.ip.Port()))
}

// isLoopback includes the unspecified address, which the kernel takes to mean this machine.
func (e endpoint) isLoopback() bool {
	return e.path == "" && (e.ip.Addr().IsLoopback() || e.ip.Addr().IsUnspecified())
}

// network is what run.network allows.
type network []route

type route struct {
	prefix netip.Prefix // if not valid, any address
	port   uint16       // if 0, any
	path   string
}

func (n network) allows(e endpoint) bool {
	return slices.ContainsFunc(n, func(r route) bool {
		if r.path != "" || e.path != "" {
			return r.path == e.path || r == route{}
		}
		return (!r.prefix.IsValid() || r.prefix.Contains(e.ip.Addr())) && (r.port == 0 || r.port == e.ip.Port())
	})
}

// parseNetwork reads entries such as "all", "10.0.0.0/8", "192.0.2.7", "db.internal:5432" and "/run/docker.sock".
func parseNetwork(ctx context.Context, entries []string) (n network, err error) {
	for _, entry := range entries {
		switch entry = strings.TrimSpace(entry); {
		case entry == "all" || entry == "true":
			n = append(n, route{})
		case entry == "false" || entry == "":
		case entry[0] == '@':
			n = append(n, route{path: entry})
		case entry[0] == '/':
			n = append(n, route{path: resolved(entry)})
		default:
			routes, err := parseRoutes(ctx, entry)
			if err != nil {
				return nil, fmt.Errorf("%q is not \"all\", a socket's path, or a known host, address or CIDR range with an optional port: %w", entry, err)
			}
			n = append(n, routes...)
		}
	}
	return n, nil
}

func parseRoutes(ctx context.Context, entry string) (routes []route, err error) {
	var port uint64
	if host, number, err := net.SplitHostPort(entry); err == nil {
		if port, err = strconv.ParseUint(number, 10, 16); err != nil {
			return nil, err
		}
		entry = host
	}
	if strings.Contains(entry, "/") {
		prefix, err := netip.ParsePrefix(entry)
		return []route{{prefix: prefix, port: uint16(port)}}, err
	}
	if _, err := netip.ParseAddr(entry); err != nil {
		const dns = 53
		routes = append(routes, route{port: dns}) // a test must look the name up too
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", entry)
	for _, address := range addresses {
		address = address.Unmap()
		routes = append(routes, route{prefix: netip.PrefixFrom(address, address.BitLen()), port: uint16(port)})
	}
	return routes, err
}

// services tells the ports that were in use before the tests from those that the kernel handed to them.
type services struct {
	listening                     []uint16
	firstEphemeral, lastEphemeral uint16
}

func (s services) mayBeHandedOut(port uint16) bool {
	return s.firstEphemeral <= port && port <= s.lastEphemeral && !slices.Contains(s.listening, port)
}
