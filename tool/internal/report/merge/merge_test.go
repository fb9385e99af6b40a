package merge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func parse[M proto.Message](t *testing.T, m M, text string) M {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return m
}

func equal(t *testing.T, got, want proto.Message) {
	t.Helper()
	if !proto.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestVerdicts(t *testing.T) {
	for _, tc := range [][3]string{
		{`status:SURVIVED tests{name:"A"} test_count:1`, `status:KILLED killer{name:"B"}`, `status:KILLED killer{name:"B"}`},
		{`status:TIMEOUT killer{name:"B"}`, `status:KILLED killer{name:"A"}`, `status:TIMEOUT killer{name:"B"}`},
		{`status:ERROR reason:"x"`, `status:TIMEOUT`, `status:TIMEOUT`},
		{`status:KILLED`, `status:IGNORED`, `status:IGNORED`},
		{``, `status:NOT_COVERED`, `status:NOT_COVERED`},
		{`status:SURVIVED infection:NEVER_DIFFERED`, `status:SURVIVED infection:NEVER_DIFFERED`, `status:SURVIVED infection:NEVER_DIFFERED`},
		{`status:FLAKY tests{name:"A"}`, `status:SURVIVED tests{name:"A"} infection:DIFFERED`, `status:FLAKY tests{name:"A"}`},
		{`status:FLAKY`, `status:ERROR reason:"x"`, `status:ERROR reason:"x"`},
		{`status:NOT_COVERED`, `status:SURVIVED infection:NEVER_DIFFERED`, `status:SURVIVED infection:NEVER_DIFFERED`},
		{`status:SURVIVED infection:NEVER_DIFFERED`, `status:SURVIVED`, `status:SURVIVED`},
		{`status:SURVIVED`, `status:SURVIVED infection:DIFFERED`, `status:SURVIVED infection:DIFFERED`},
		{
			`status:SURVIVED tests{name:"B"} test_count:1`, `status:FLAKY tests{name:"C"} test_count:12`,
			`status:FLAKY tests{name:"B"} tests{name:"C"} test_count:13`,
		},
	} {
		a, b := parse(t, &pb.Verdict{}, tc[0]), parse(t, &pb.Verdict{}, tc[1])
		equal(t, Verdicts(a, b), parse(t, &pb.Verdict{}, tc[2]))
		equal(t, Verdicts(nil, a), parse(t, &pb.Verdict{}, tc[0]))
		equal(t, Verdicts(b, nil), parse(t, &pb.Verdict{}, tc[1]))
	}
}

func TestVerdictsCapTests(t *testing.T) {
	var folded *pb.Verdict
	for i := 25; i > 0; i-- {
		folded = Verdicts(folded, &pb.Verdict{Status: pb.Status_SURVIVED, TestCount: 1, Tests: []*pb.Test{{Name: fmt.Sprintf("%02d", i)}}})
	}
	if len(folded.Tests) != MaxTests || folded.Tests[0].Name != "01" || folded.TestCount != 25 {
		t.Error(folded)
	}
}

func TestReport(t *testing.T) {
	catalogue := parse(t, &pb.Catalogue{}, `files{path:"z.go" import_path:"z" source:"a\nb\n" lines{first:1 last:1}
		mutants{id:"1" switch{site:1}} mutants{id:"2"} mutants{id:"3" verdict{status:IGNORED}}}`)
	got := Report([]*pb.Catalogue{catalogue, catalogue}, []*pb.Result{
		parse(t, &pb.Result{}, `package:"a" verdicts{key:"1" value{status:KILLED killer{package:"a"}}} problems{kind:FLAKY}`),
		parse(t, &pb.Result{}, `package:"z" verdicts{key:"1" value{status:KILLED killer{package:"z"}}} problems{kind:FLAKY}`),
	})
	equal(t, got, parse(t, &pb.Report{}, `format_version:1 problems{kind:FLAKY}
		files{path:"z.go" import_path:"z" source:"a\nb\n" lines{first:1 last:1} partial:true
		mutants{id:"1" verdict{status:KILLED killer{package:"z"}}}
		mutants{id:"2" verdict{status:NOT_COVERED}} mutants{id:"3" verdict{status:IGNORED}}}`))
}

func TestOrderAndShardsChangeNothing(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		results := []*pb.Result{{Package: "a"}, {Package: "b"}, {Package: "c"}}
		var whole []*pb.Catalogue
		shares := make([][]*pb.Catalogue, 1+r.IntN(4))
		for i := range 30 {
			path := fmt.Sprint(r.IntN(4))
			one := &pb.Catalogue{Files: []*pb.File{{Path: path, Mutants: []*pb.Mutant{{Id: fmt.Sprint(i), Start: r.Uint32N(5)}}}}}
			share := r.IntN(len(shares))
			whole, shares[share] = append(whole, one), append(shares[share], one)
			for _, result := range results {
				verdict := &pb.Verdict{Status: pb.Status(1 + r.Int32N(4)), Killer: &pb.Test{Package: result.Package}}
				proto.Merge(result, &pb.Result{Verdicts: map[string]*pb.Verdict{fmt.Sprint(i): verdict}})
			}
		}
		want := Report(whole, results)
		var shards []*pb.Report
		for _, index := range r.Perm(len(shares)) {
			r.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
			shard := Report(shares[index], results)
			shard.Shard = &pb.Shard{Index: uint32(index), Count: uint32(len(shares))}
			shards = append(shards, shard)
		}
		got, err := Shards(shards)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, got, want)
	}
}

func TestShardsOfDifferentRuns(t *testing.T) {
	first := parse(t, &pb.Report{}, `shard{count:3} files{path:"a.go" source:"a"}`)
	for other, want := range map[string]string{
		`shard{index:2 count:3}`:              "shard 1 of 3 is missing",
		``:                                    "a report of a whole run",
		`shard{count:3}`:                      "shard 0 is there twice",
		`shard{index:1 count:3} commit:"abc"`: "different commits",
		`shard{index:1 count:2}`:              "different splits",
		`shard{index:1 count:3} diff{merge_base:"a"}`:          "different diffs",
		`shard{index:1 count:3} settings{tests:"own"}`:         "different settings",
		`shard{index:1 count:3} files{path:"a.go" source:"b"}`: `different versions of "a.go"`,
		`shard{index:1 count:3 whole:"x"}`:                     "different code or mutants",
	} {
		if _, err := Shards([]*pb.Report{first, parse(t, &pb.Report{}, other)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFold(t *testing.T) {
	main := parse(t, &pb.Report{}, `problems{test{package:"mended"}} problems{test{package:"unseen"}}
		files{path:"changed" source:"old" mutants{id:"1"} mutants{id:"2"}}
		files{path:"gone" mutants{id:"3"}} files{path:"other" mutants{id:"4"}}
		files{path:"same" mutants{id:"5"} mutants{id:"6"}}`)
	run := parse(t, &pb.Report{}, `diff{ref:"main"} narrowed:true
		files{path:"changed" source:"new" partial:true mutants{id:"2"}}
		files{path:"same" partial:true mutants{id:"6" verdict{killer{package:"mended"}}}}`)
	equal(t, Fold(main, run, func(f *pb.File) bool { return f.Path != "gone" }), parse(t, &pb.Report{}, `format_version:1
		problems{test{package:"unseen"}}
		files{path:"changed" source:"new" partial:true mutants{id:"2"}} files{path:"other" mutants{id:"4"}}
		files{path:"same" mutants{id:"5"} mutants{id:"6" verdict{killer{package:"mended"}}}}`))
}

// A shard that was cut short, or that met a failing test, must not be lost among sound ones.
func TestShardsKeepWhatAnyOfThemFound(t *testing.T) {
	got, err := Shards([]*pb.Report{
		parse(t, &pb.Report{}, `shard{count:2} problems{test{name:"B"}} files{path:"a" mutants{id:"1" verdict{evidence:1}}}
			cache{catalogues{key:"a" value:1} evidence{id:1 ran:3} evidence{id:3 ran:1} bases{id:1} bases{id:3}}`),
		parse(t, &pb.Report{}, `shard{index:1 count:2} incomplete:true problems{test{name:"A"}} files{path:"b" mutants{id:"2" verdict{evidence:2}}}
			cache{catalogues{key:"b" value:2} evidence{id:2 idle:4} bases{id:4}}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, parse(t, &pb.Report{}, `format_version:1 incomplete:true problems{test{name:"A"}} problems{test{name:"B"}}
		files{path:"a" mutants{id:"1" verdict{evidence:1}}} files{path:"b" mutants{id:"2" verdict{evidence:2}}}
		cache{catalogues{key:"a" value:1} catalogues{key:"b" value:2} evidence{id:1 ran:3} evidence{id:2 idle:4} bases{id:3} bases{id:4}}`))
}

func TestFullRunReplacesAFileAndItsProblems(t *testing.T) {
	main := parse(t, &pb.Report{}, `problems{test{package:"a"}} files{path:"a" mutants{id:"1"}}`)
	run := parse(t, &pb.Report{}, `format_version:1 files{path:"a" mutants{id:"2"}}`)
	equal(t, Fold(main, run, func(*pb.File) bool { return true }), run)
}

func TestPartial(t *testing.T) {
	for lines, want := range map[string]bool{"": false, "lines{first:1 last:2}": false, "lines{first:2 last:2}": true, "lines{first:1 last:1}": true} {
		if got := WithMutants(parse(t, &pb.File{}, `source:"a\nb\n" `+lines), nil).Partial; got != want {
			t.Errorf("%s: got %v", lines, got)
		}
	}
}
