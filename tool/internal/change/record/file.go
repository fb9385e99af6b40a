// Package record keeps what tests ran and read, and says for which changes that still holds.
package record

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// FormatVersion must rise when an older release would draw a wrong conclusion from a new recording.
const FormatVersion = 1

const (
	versionField  = 1
	checksumField = 15
	checksumSize  = 1 + crc32.Size // with its tag
)

var errCorrupt = errors.New("cut off, corrupt, or not a mutcone recording")

// Path returns where the recording lies in a folder of stored reports.
func Path(reports string) string { return filepath.Join(reports, "recording.pb") }

// Encode returns a recording's bytes. Equal recordings give equal bytes.
func Encode(r *pb.Recording) ([]byte, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(r)
	return append(data, checksumOf(data)...), err
}

// checksumOf returns the field that ends a stored recording.
func checksumOf(data []byte) []byte {
	return protowire.AppendFixed32(protowire.AppendTag(nil, checksumField, protowire.Fixed32Type), crc32.ChecksumIEEE(data))
}

// Decode reads what Encode wrote, and checks it, so that its users need not.
func Decode(in io.Reader) (*pb.Recording, error) {
	data, err := io.ReadAll(io.LimitReader(in, store.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > store.MaxSize {
		return nil, errors.New("larger than the limit of 1 GiB")
	}
	field, kind, n := protowire.ConsumeTag(data)
	if field != versionField || kind != protowire.VarintType {
		return nil, errCorrupt
	}
	if version, _ := protowire.ConsumeVarint(data[n:]); version > FormatVersion {
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d)", store.ErrNewer, version, FormatVersion)
	}
	r, end := &pb.Recording{}, len(data)-checksumSize
	if end < 0 || !bytes.Equal(data[end:], checksumOf(data[:end])) || proto.Unmarshal(data[:end], r) != nil || !isWhole(r) {
		return nil, errCorrupt
	}
	return r, nil
}

func isWhole(r *pb.Recording) bool {
	beyond := func(size int, lists ...[]uint32) bool {
		return slices.ContainsFunc(lists, func(list []uint32) bool { return len(list) > 0 && uint64(slices.Max(list)) >= uint64(size) })
	}
	for _, p := range r.Packages {
		if beyond(len(p.Functions), p.Start) || slices.ContainsFunc(p.Tests, func(t *pb.RecordedTest) bool {
			return beyond(len(p.Functions), t.Ran, t.Credited) || beyond(len(p.Paths), t.Read, t.Listed)
		}) {
			return false
		}
	}
	// An id is handed to git, one to a line.
	return !slices.ContainsFunc(r.Files, func(f *pb.RecordedFile) bool { return f.Id == "" || strings.Trim(f.Id, "0123456789abcdef") != "" }) &&
		slices.IsSortedFunc(r.Files, func(a, b *pb.RecordedFile) int { return strings.Compare(a.Path, b.Path) }) &&
		slices.IsSorted(r.LibraryMethods)
}

// Read returns the recording at a path, or nil if there is none.
func Read(path string) (*pb.Recording, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := Decode(file)
	switch {
	case errors.Is(err, store.ErrNewer):
		return nil, fmt.Errorf("%s was %w: upgrade mutcone, or name another folder with -o", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s is %w: delete it to start afresh", path, err)
	}
	return r, nil
}

// Write replaces the recording at a path in one step, so that no reader meets half of one.
func Write(path string, r *pb.Recording) error {
	temp := path + "." + rand.Text() + ".tmp"
	defer os.Remove(temp)
	data, err := Encode(r)
	if err == nil {
		err = store.MakeDir(filepath.Dir(path))
	}
	if err == nil {
		err = os.WriteFile(temp, data, 0o666)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return fmt.Errorf("cannot store the recording %s: %w", path, err)
	}
	return nil
}
