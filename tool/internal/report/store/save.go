package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Checkout is the code that reports describe. It decides which of the main report's files outlive a run that has
// nothing on them.
type Checkout struct {
	Files fs.FS                  // nil where the code is not at hand
	Keep  func(path string) bool // --include and --exclude
}

// Save stores a run's report: a whole one in the main report, any other in the run folder.
func (d Dir) Save(run *pb.Report, checkout Checkout) error {
	if run.Narrowed || run.Incomplete || run.Shard != nil {
		return d.writeRun(run)
	}
	_, err := d.Fold(run, checkout)
	return err
}

// Fold puts a run's results in the main report, which it returns, and then clears the run folder.
func (d Dir) Fold(run *pb.Report, checkout Checkout) (*pb.Report, error) {
	if run.Incomplete {
		return nil, errors.New("the run to merge was stopped early: run it again to finish")
	}
	main, err := d.Read()
	if err != nil {
		return nil, err
	}
	folded := merge.Fold(main, run, checkout.outlives(main, run))
	if err := d.Write(folded); err != nil {
		return nil, err
	}
	return folded, d.Run().remove(func(Dir) bool { return true })
}

// outlives keeps, after a narrowed run, every file that still exists. A full run speaks for its packages, so after one
// it keeps only the unchanged files of others, tested in the same way.
func (c Checkout) outlives(main, run *pb.Report) func(*pb.File) bool {
	if c.Files == nil {
		return func(*pb.File) bool { return run.Narrowed }
	}
	folders := map[string]bool{}
	for _, file := range run.Files {
		folders[path.Dir(file.Path)] = true
	}
	alike := proto.Equal(main.GetSettings(), run.Settings)
	return func(file *pb.File) bool {
		if run.Narrowed {
			_, err := fs.Stat(c.Files, file.Path)
			return !errors.Is(err, fs.ErrNotExist)
		}
		if !alike || folders[path.Dir(file.Path)] || !c.Keep(file.Path) {
			return false
		}
		source, err := fs.ReadFile(c.Files, file.Path)
		return err == nil && bytes.Equal(source, file.Source)
	}
}

// Gather reads one run from files and folders: its report, or all of its shards.
func Gather(paths ...string) (*pb.Report, error) {
	var parts []*pb.Report
	for _, path := range paths {
		found, err := partsAt(path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no report in %s", path)
		}
		parts = append(parts, found...)
	}
	if len(parts) == 1 && parts[0].Shard == nil {
		return parts[0], nil
	}
	return merge.Shards(parts)
}

func partsAt(path string) ([]*pb.Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Dir(path).Parts()
	}
	part, err := ReadFile(path)
	return []*pb.Report{part}, err
}
