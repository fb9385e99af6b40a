// Package store keeps reports on disk:
//
//	DIR/report.pb              the main report, of full runs and merges
//	DIR/run/report.pb          the last narrowed or unfinished run
//	DIR/run/shard_N/report.pb  or its shards
//
// A file is replaced in one step, so a reader, a crash or a second run never meets half of one.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

const (
	fileName    = "report.pb"
	shardPrefix = "shard_"
)

// Dir is a folder of reports.
type Dir string

// Run is the folder of narrowed runs and shards.
func (d Dir) Run() Dir { return Dir(filepath.Join(string(d), "run")) }

// Path is the folder's own report.
func (d Dir) Path() string { return filepath.Join(string(d), fileName) }

// Read returns the folder's own report, or nil if it has none.
func (d Dir) Read() (*pb.Report, error) {
	report, err := ReadFile(d.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return report, err
}

// Write replaces the folder's own report.
func (d Dir) Write(report *pb.Report) error {
	if err := MakeDir(string(d)); err != nil {
		return err
	}
	return WriteFile(d.Path(), report)
}

// Parts returns the folder's own report and those of its shards.
func (d Dir) Parts() ([]*pb.Report, error) {
	var parts []*pb.Report
	for _, dir := range append(d.shards(), d) {
		part, err := dir.Read()
		if err != nil {
			return nil, err
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// All returns every report that a run may take verdicts from, the newest first.
func (d Dir) All() ([]*pb.Report, error) {
	runs, err := d.Run().Parts()
	if err != nil {
		return nil, err
	}
	own, err := d.Parts()
	var all []*pb.Report
	for _, report := range append(runs, own...) {
		all = append(append(all, report.Runs...), report)
	}
	return all, err
}

// Load returns the folder's own report, else all of its shards as one, else nil.
func (d Dir) Load() (*pb.Report, error) {
	if report, err := d.Read(); report != nil || err != nil {
		return report, err
	}
	shards, err := d.Parts()
	if len(shards) == 0 {
		return nil, err
	}
	return merge.Shards(shards)
}

// Main returns the main report, or where there is none the whole of the last run.
func (d Dir) Main() (*pb.Report, error) { return d.first(d, d.Run()) }

// Latest returns the report of the most recent run, though that be a single shard.
// A full run clears the run folder, so whatever is there is newer.
func (d Dir) Latest() (*pb.Report, error) {
	if shards := d.Run().shards(); len(shards) == 1 {
		return d.first(shards[0], d.Run(), d)
	}
	return d.first(d.Run(), d)
}

func (d Dir) first(dirs ...Dir) (*pb.Report, error) {
	for _, dir := range dirs {
		if report, err := dir.Load(); report != nil || err != nil {
			return report, err
		}
	}
	return nil, fmt.Errorf("no report in %s: 'mutcone run' writes one", d)
}

// writeRun starts the run folder afresh with a report. A shard leaves the other shards of its split in place.
func (d Dir) writeRun(report *pb.Report) error {
	run := d.Run()
	target := run
	if report.Shard != nil {
		target = Dir(filepath.Join(string(run), fmt.Sprint(shardPrefix, report.Shard.Index)))
	}
	if err := target.Write(report); err != nil {
		return err
	}
	return run.remove(func(dir Dir) bool {
		var index uint32
		_, err := fmt.Sscanf(filepath.Base(string(dir)), shardPrefix+"%d", &index)
		return dir != target && (err != nil || index >= report.GetShard().GetCount())
	})
}

// remove deletes reports, and no other file.
func (d Dir) remove(stale func(Dir) bool) error {
	for _, dir := range append(d.shards(), d) {
		if !stale(dir) {
			continue
		}
		if err := os.Remove(dir.Path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(string(dir)) // It stays if it holds anything else.
	}
	return nil
}

func (d Dir) shards() []Dir {
	entries, _ := os.ReadDir(string(d)) // Reading the folder's own report tells of any fault.
	var dirs []Dir
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), shardPrefix) && !entry.Type().IsRegular() {
			dirs = append(dirs, Dir(filepath.Join(string(d), entry.Name())))
		}
	}
	return dirs
}

// ReadFile reads a stored report.
func ReadFile(path string) (*pb.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := Decode(file)
	switch {
	case errors.Is(err, ErrNewer):
		return nil, fmt.Errorf("%s was %w: upgrade mutcone, or name another folder with -o", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s is %w: delete it to start afresh", path, err)
	}
	return report, nil
}

// WriteFile stores a report, in a folder that exists.
func WriteFile(path string, report *pb.Report) error {
	if err := Replace(path, func(w io.Writer) error { return Encode(w, report) }); err != nil {
		return fmt.Errorf("cannot store the report %s: %w", path, err)
	}
	return nil
}

// Replace gives a file new content in one step.
func Replace(path string, write func(io.Writer) error) error {
	temp := path + "." + rand.Text() + ".tmp"
	file, err := os.Create(temp)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// MakeDir creates a folder. If it lies in a .mutcone folder, that one is made to ignore itself in git.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	names := strings.Split(dir, string(filepath.Separator))
	i := slices.Index(names, ".mutcone")
	if i < 0 {
		return nil
	}
	ignore := filepath.Join(strings.Join(names[:i+1], string(filepath.Separator)), ".gitignore")
	if _, err := os.Lstat(ignore); err == nil {
		return nil
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o666)
}
