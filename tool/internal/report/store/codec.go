package store

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// MaxSize limits a stored report. Half a million mutants take about a tenth of it.
const MaxSize = 1 << 30

// maxLines limits the lines of one file in an account, which is read line by line.
const maxLines = 1 << 24

// The fields of pb.Report that the codec handles itself.
const (
	versionField  = 1
	filesField    = 2
	checksumField = 15
)

var (
	// ErrNewer marks a report that a later release wrote.
	ErrNewer = errors.New("written by a newer mutcone")

	errTooLarge = errors.New("larger than the limit of 1 GiB")
	errCorrupt  = errors.New("corrupt, or not a mutcone report")
)

// Encode writes a report as a pb.Report with its checksum. Equal reports give equal bytes.
func Encode(w io.Writer, report *pb.Report) error {
	hash := sha256.New()
	out := bufio.NewWriter(io.MultiWriter(w, hash))
	var buffer []byte
	size := 0
	// Messages in a row read as one, so a file at a time keeps memory flat.
	write := func(part *pb.Report) (err error) {
		if buffer, err = (proto.MarshalOptions{Deterministic: true}).MarshalAppend(buffer[:0], part); err != nil {
			return err
		}
		if size += len(buffer); size > MaxSize {
			return errTooLarge
		}
		_, err = out.Write(buffer)
		return err
	}
	if err := write(merge.WithFiles(report, nil)); err != nil {
		return err
	}
	for _, file := range report.Files {
		if err := write(&pb.Report{Files: []*pb.File{file}}); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return errors.Join(write(&pb.Report{Checksum: hash.Sum(nil)}), out.Flush())
}

// Decode reads what Encode wrote, in this release or an earlier one. The report's verdicts share their tests.
func Decode(r io.Reader) (*pb.Report, error) {
	in, hash := bufio.NewReader(r), sha256.New()
	report := &pb.Report{}
	tests := testPool{}
	var field bytes.Buffer
	for size := 0; ; size += field.Len() {
		number, err := readField(in, &field, MaxSize-size)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("cut off")
		}
		if err != nil {
			return nil, err
		}
		if size == 0 && number != versionField || (proto.UnmarshalOptions{Merge: true}).Unmarshal(field.Bytes(), report) != nil {
			return nil, errCorrupt
		}
		switch number {
		case versionField:
			if report.FormatVersion > merge.FormatVersion {
				return nil, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, report.FormatVersion, merge.FormatVersion)
			}
		case filesField:
			if len(report.Files) == 0 {
				return nil, errCorrupt
			}
			tests.share(report.Files[len(report.Files)-1])
		case checksumField:
			if _, err := in.ReadByte(); !errors.Is(err, io.EOF) || !bytes.Equal(report.Checksum, hash.Sum(nil)) {
				return nil, errCorrupt
			}
			report.Checksum = nil
			return report, validate(report)
		}
		hash.Write(field.Bytes())
	}
}

// readField puts the next field, with its tag, in field.
func readField(in *bufio.Reader, field *bytes.Buffer, limit int) (protowire.Number, error) {
	tag, err := binary.ReadUvarint(in)
	if err != nil {
		return 0, err
	}
	number, kind := protowire.DecodeTag(tag)
	if kind != protowire.VarintType && kind != protowire.BytesType {
		return 0, errCorrupt
	}
	value, err := binary.ReadUvarint(in)
	if err != nil {
		return 0, err
	}
	field.Reset()
	field.Write(protowire.AppendVarint(protowire.AppendVarint(field.AvailableBuffer(), tag), value))
	if kind == protowire.VarintType {
		value = 0
	}
	if limit < 0 || value > uint64(limit) {
		return 0, errTooLarge
	}
	_, err = io.CopyN(field, in, int64(value))
	return number, err
}

// validate spares the readers of a report from checking it, wherever it came from.
func validate(report *pb.Report) error {
	for _, run := range report.Runs {
		if err := validate(run); err != nil {
			return err
		}
	}
	for _, entry := range report.GetDiff().GetAccount() {
		for _, r := range entry.Lines {
			if r.First > r.Last || r.Last > maxLines {
				return fmt.Errorf("corrupt: the lines of %q make no sense", entry.Path)
			}
		}
	}
	for _, file := range report.Files {
		if !fs.ValidPath(file.Path) {
			return fmt.Errorf("corrupt: the path %q leaves the repository", file.Path)
		}
		for _, m := range file.Mutants {
			_, known := pb.Status_name[int32(m.GetVerdict().GetStatus())]
			if !known || m.Start > m.End || int(m.End) > len(file.Source) {
				return fmt.Errorf("corrupt: mutant %q does not fit %q", m.Id, file.Path)
			}
		}
	}
	return nil
}

// testPool holds each test once. Their names would otherwise be most of a large report's memory.
type testPool map[[2]string]*pb.Test

func (p testPool) share(file *pb.File) {
	for _, mutant := range file.Mutants {
		if verdict := mutant.Verdict; verdict != nil {
			verdict.Killer = p.get(verdict.Killer)
			for i, test := range verdict.Tests {
				verdict.Tests[i] = p.get(test)
			}
		}
	}
}

func (p testPool) get(test *pb.Test) *pb.Test {
	if test == nil {
		return nil
	}
	key := [2]string{test.Package, test.Name}
	if p[key] == nil {
		p[key] = test
	}
	return p[key]
}
