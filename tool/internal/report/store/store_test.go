package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/store/storetest"
)

func encoded(t *testing.T, report *pb.Report) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Encode(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for _, report := range []*pb.Report{storetest.Sample(), storetest.Hostile(), {FormatVersion: 1}} {
		data := encoded(t, report)
		if got, err := Decode(bytes.NewReader(data)); err != nil || !proto.Equal(got, report) {
			t.Errorf("got %v, %v", got, err)
		}
		plain := &pb.Report{}
		err := proto.Unmarshal(data, plain)
		if plain.Checksum = nil; err != nil || !proto.Equal(plain, report) {
			t.Errorf("any protobuf reader must get the same: %v, %v", plain, err)
		}
	}
}

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	data := encoded(t, storetest.Sample())
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{data[:i], flipped} {
			if _, err := Decode(bytes.NewReader(damaged)); err == nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, data := range map[string][]byte{
		"written by a newer mutcone (format 2": {0x08, 2},
		"limit of 1 GiB":                       {0x08, 1, 0x12, 0xff, 0xff, 0xff, 0xff, 0x0f},
		"not a mutcone report":                 []byte(`{"files": []}`),
		"cut off":                              {0x08, 1, 0x12, 5, 0},
		`"reversed" does not fit`:              encoded(t, &pb.Report{Files: []*pb.File{{Path: "a.go", Mutants: []*pb.Mutant{{Id: "reversed", Start: 1}}}}}),
		`"odd" does not fit`:                   encoded(t, &pb.Report{Files: []*pb.File{{Path: "a.go", Mutants: []*pb.Mutant{{Id: "odd", Verdict: &pb.Verdict{Status: 99}}}}}}),
		"leaves the repository":                encoded(t, &pb.Report{Files: []*pb.File{{Path: "../a.go"}}}),
		"does not fit":                         encoded(t, &pb.Report{Files: []*pb.File{{Path: "a.go", Mutants: []*pb.Mutant{{End: 1}}}}}),
	} {
		dir := Dir(t.TempDir())
		if err := os.WriteFile(dir.Path(), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := dir.Save(&pb.Report{}, Checkout{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if after, _ := os.ReadFile(dir.Path()); !bytes.Equal(after, data) {
			t.Errorf("%s: the file was overwritten", want)
		}
	}
}

func TestFailuresAreNotSwallowed(t *testing.T) {
	if _, err := Dir(t.TempDir()).Fold(&pb.Report{Incomplete: true}, Checkout{}); err == nil {
		t.Error("a run that was stopped early became the main report")
	}
	dir := Dir(t.TempDir())
	if err := os.WriteFile(string(dir.Run()), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if dir.Save(&pb.Report{Narrowed: true}, Checkout{}) == nil || WriteFile(dir.Run().Path(), &pb.Report{}) == nil {
		t.Error("a report was stored below a file")
	}
}

func TestWritersAtOnce(t *testing.T) {
	dir := Dir(t.TempDir())
	var group sync.WaitGroup
	for n := range 4 {
		group.Go(func() {
			for range 3 {
				if err := dir.Save(storetest.Large(100+n*500), Checkout{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if entries, _ := os.ReadDir(string(dir)); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestLayout(t *testing.T) {
	root := t.TempDir()
	dir := Dir(filepath.Join(root, ".mutcone", "reports"))
	shard := func(index, count uint32) *pb.Report { return &pb.Report{Shard: &pb.Shard{Index: index, Count: count}} }
	for _, step := range []struct {
		report *pb.Report
		want   string
	}{
		{&pb.Report{Narrowed: true}, "run"},
		{shard(2, 3), "run/shard_2"},
		{shard(0, 3), "run/shard_0 run/shard_2"},
		{shard(1, 2), "run/shard_0 run/shard_1"},
		{&pb.Report{}, "."},
		{&pb.Report{Incomplete: true}, ". run"},
	} {
		if err := dir.Save(step.report, Checkout{}); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, name := range []string{".", "run", "run/shard_0", "run/shard_1", "run/shard_2"} {
			if _, err := os.Stat(filepath.Join(string(dir), name, fileName)); err == nil {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != step.want {
			t.Errorf("after %v: got %v, want %s", step.report, got, step.want)
		}
	}
	if ignore, _ := os.ReadFile(filepath.Join(root, ".mutcone", ".gitignore")); string(ignore) != "*\n" {
		t.Errorf(".gitignore holds %q", ignore)
	}
}

func TestWhatOutlivesARun(t *testing.T) {
	main := &pb.Report{}
	for _, path := range []string{"a/emptied.go", "b/changed.go", "b/deleted.go", "b/excluded.go", "b/same.go"} {
		main.Files = append(main.Files, &pb.File{Path: path})
	}
	checkout := Checkout{
		Files: fstest.MapFS{"a/emptied.go": {}, "b/changed.go": {Data: []byte("x")}, "b/excluded.go": {}, "b/same.go": {}},
		Keep:  func(path string) bool { return path != "b/excluded.go" },
	}
	files := []*pb.File{{Path: "a/run.go"}}
	for want, run := range map[string]*pb.Report{
		"a/run.go b/same.go": {Files: files},
		"a/run.go":           {Files: files, Settings: &pb.Settings{Tests: "own"}},
		"a/emptied.go a/run.go b/changed.go b/excluded.go b/same.go": {Files: files, Narrowed: true},
	} {
		dir := Dir(t.TempDir())
		if err := dir.Write(main); err != nil {
			t.Fatal(err)
		}
		folded, err := dir.Fold(run, checkout)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, file := range folded.Files {
			got = append(got, file.Path)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

// Every release must open testdata/version1.pb whole. Neither it nor the JSON beside it may ever be rewritten.
func TestFormatVersion1(t *testing.T) {
	got, err := ReadFile("testdata/version1.pb")
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := &pb.Report{}
	if err := protojson.Unmarshal(data, want); err != nil || !proto.Equal(got, want) {
		t.Errorf("%v\ngot  %v\nwant %v", err, got, want)
	}
}
