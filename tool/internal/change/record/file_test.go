package record_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func sample() *pb.Recording {
	records := &record.Package{Start: []graph.Function{9}, Tests: map[string]*record.Test{
		"TestA": {Ran: []graph.Function{7, 3, 7}, Read: []string{"b", "a"}, Listed: []string{"a"}},
		"TestB": {Ran: []graph.Function{3}, Credited: []graph.Function{7}, Doubt: "it failed", Builds: true},
	}}
	return &pb.Recording{FormatVersion: record.FormatVersion, Files: []*pb.RecordedFile{{Path: "a.go", Id: "ab12"}}, Packages: []*pb.RecordedPackage{records.Pack(".")}}
}

func encode(t *testing.T, r *pb.Recording) []byte {
	t.Helper()
	data, err := record.Encode(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAnyDamageIsRefused(t *testing.T) {
	data := encode(t, sample())
	if got, err := record.Decode(bytes.NewReader(data)); err != nil || !proto.Equal(got, sample()) {
		t.Fatalf("got %v, %v", got, err)
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		for _, damaged := range [][]byte{data[:i], flipped} {
			if _, err := record.Decode(bytes.NewReader(damaged)); err == nil {
				t.Errorf("damage at byte %d of %d went unnoticed", i, len(data))
			}
		}
	}
}

func TestContentThatMakesNoSenseIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*pb.Recording){
		"a function beyond the list": func(r *pb.Recording) { r.Packages[0].Tests[0].Ran[0] = 3 },
		"a path beyond the list":     func(r *pb.Recording) { r.Packages[0].Tests[0].Listed[0] = 2 },
		"an id that is a revision":   func(r *pb.Recording) { r.Files[0].Id = "HEAD:a.go" },
	} {
		r := sample()
		spoil(r)
		if _, err := record.Decode(bytes.NewReader(encode(t, r))); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	newer := sample()
	newer.FormatVersion++
	if _, err := record.Decode(bytes.NewReader(encode(t, newer))); !errors.Is(err, store.ErrNewer) {
		t.Errorf("a newer format gives %v", err)
	}
}

func TestUnpackingLosesNothing(t *testing.T) {
	packed := sample().Packages[0]
	if again := record.Unpack(packed, func(string) bool { return true }).Pack("."); !proto.Equal(again, packed) {
		t.Errorf("got %v, want %v", again, packed)
	}
}

func TestWhichBuildsARecordingServes(t *testing.T) {
	here := gocmd.Env{GOOS: "linux", GOARCH: "amd64", GOVERSION: "go1.26.1", CGO_ENABLED: "1"}
	build := func(env gocmd.Env, args ...string) *pb.RecordedBuild {
		flags, err := gocmd.ReadFlags(env.GOFLAGS, args)
		if err != nil {
			t.Fatal(err)
		}
		return record.Build(env, flags)
	}
	with := func(edit func(*gocmd.Env)) gocmd.Env {
		env := here
		edit(&env)
		return env
	}
	recorded := build(here, "-short", "-tags=a,b")
	for _, tc := range []struct {
		wanted *pb.RecordedBuild
		want   string
	}{
		{build(here, "-tags", "b,a", "-short=true", "-v", "-json", "-count=1", "-timeout=1m", "-run=TestA", "-p=1"), ""},
		{build(with(func(e *gocmd.Env) { e.GOFLAGS = "-tags=a,b -short -mod=mod" })), ""},
		{build(here, "-tags=a,b"), "it was made with -test.short"},
		{build(here, "-short", "-tags=a"), "it was made with the build tag b"},
		{build(here, "-short", "-tags=a,b", "-race"), "it was made without the build tag race"},
		{build(here, "-short", "-tags=a,b", "-count=2"), "it was made without -test.count=2"},
		{build(here, "-short", "-tags=a,b", "-update"), "it was made without -update"},
		{build(with(func(e *gocmd.Env) { e.GOFLAGS = "-ldflags=-X=m.v=1" }), "-short", "-tags=a,b"), "it was made without -ldflags=-X=m.v=1"},
		{build(with(func(e *gocmd.Env) { e.CGO_ENABLED = "0" }), "-short", "-tags=a,b"), "it was made with CGO_ENABLED=1"},
		{build(with(func(e *gocmd.Env) { e.GOOS = "darwin" })), "it was made for linux/amd64, not darwin/amd64"},
		{build(with(func(e *gocmd.Env) { e.GOVERSION = "go1.27.0" })), "it was made with go1.26.1, not go1.27.0"},
	} {
		if got := record.Mismatch(recorded, tc.wanted); got != tc.want {
			t.Errorf("for %v: got %q, want %q", tc.wanted, got, tc.want)
		}
	}
}
