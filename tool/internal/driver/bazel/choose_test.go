package bazel

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// testGraph reads lines such as "go_test //a:t srcs=//a:t.go,//a:u.go tags=manual". outs lists generated files.
func testGraph(text string) *graph {
	var rules []*rule
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		r := &rule{kind: words[0], label: words[1], attributes: map[string][]string{}}
		for _, word := range words[2:] {
			name, list, _ := strings.Cut(word, "=")
			if r.attributes[name] = commaList(list); name == "outs" {
				r.outputs = commaList(list)
			} else if strings.HasPrefix(list, "//") {
				r.inputs = append(r.inputs, commaList(list)...)
			}
		}
		rules = append(rules, r)
	}
	return newGraph(rules)
}

const shop = `go_library //a:lib srcs=//a:a.go
go_test //a:t srcs=//a:a_test.go embed=//a:lib size=small
go_library //b:part srcs=//b:b.go deps=//a:lib tags=manual
go_binary //b:bin embed=//b:part
go_test //b:t srcs=//b:b_test.go embed=//b:part tags=slow size=large
go_test //c:manual deps=//a:lib tags=manual
go_test //c:in_suite deps=//a:lib tags=manual size=small
test_suite //c:suite tests=//c:in_suite
genrule //d:gen tools=//b:bin outs=//d:out.txt
sh_test //d:t data=//d:out.txt
mutcone_gate_test //d:gate report=//a:t
go_test //e:t srcs=//e:e_test.go data=//e:testdata,//a:a.go deps=//e:lib
go_library //e:lib srcs=//e:e.go`

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		file   string
		who    testers
		option string
		want   string
	}{
		{"a/a.go", testers{}, "", "[//a:lib] //a:t //b:t //c:in_suite //c:manual(it) //d:t(mutcone) //e:t"},
		{"b/b.go", testers{}, "", "[//b:bin //b:t] //b:t //d:t(mutcone)"},
		{"a/a.go", testers{own: true}, "", "[//a:lib] //a:t"},
		{"a/a.go", testers{only: map[string]bool{"//c:manual": true}, explicit: true}, "", "[//a:lib] //c:manual"},
		{"e/e.go", testers{only: map[string]bool{"//b:t": true}, unconnected: true}, "", "[//e:lib] //b:t"},
		{"b/b.go", testers{}, "--test_tag_filters=-slow", "[//b:bin //b:t] //b:t(--test_tag_filters) //d:t(mutcone)"},
		{"b/b.go", testers{}, "--test_tag_filters=quick,+slow", "[//b:bin //b:t] //b:t //d:t(--test_tag_filters)"},
		{"b/b.go", testers{}, "--test_size_filters=-large", "[//b:bin //b:t] //b:t(--test_size_filters) //d:t(mutcone)"},
		{"b/b.go", testers{}, "--test_timeout_filters=moderate", "[//b:bin //b:t] //b:t(--test_timeout_filters) //d:t(mutcone)"},
		{"b/b.go", testers{}, "--test_lang_filters=sh", "[//b:bin //b:t] //b:t(--test_lang_filters) //d:t(mutcone)"},
		{"homeless.go", testers{unconnected: true}, "", "[]"},
	} {
		chosen := testGraph(shop).choose([]string{c.file}, c.who, options{c.option})
		got := fmt.Sprint(slices.Sorted(slices.Values(chosen.holders)))
		for _, test := range chosen.tests {
			if got += " " + test.label; test.obstacle != "" {
				got += "(" + strings.Fields(test.obstacle)[0] + ")"
			}
		}
		if got != c.want {
			t.Errorf("%s %+v %s\ngot  %s\nwant %s", c.file, c.who, c.option, got, c.want)
		}
	}
}

// The planner cannot read the generated file of //f:t, and does not see that //g:t links //h:lib.
const unseen = `
go_library //h:lib srcs=//h:h.go
genrule //f:gen outs=//f:mock.go
go_test //f:t srcs=//f:f_test.go,//f:mock.go deps=//h:lib
go_test //g:t srcs=//g:g_test.go deps=//h:lib
go_test //h:t srcs=//h:h_test.go embed=//h:lib`

func TestWhollyAffected(t *testing.T) {
	for change, want := range map[Change]string{
		{Path: "e/e.go"}:                    "",
		{Path: "b/b.go"}:                    "//d:t",
		{Path: "a/a.go"}:                    "//c:in_suite //d:gate //d:t //e:t",
		{Path: "h/h.go"}:                    "//f:t //g:t",
		{Path: "e/testdata/deep/x.go"}:      "//e:t",
		{Path: "e/gone.txt", Deleted: true}: "//e:t",
		{Path: "b/BUILD"}:                   "//b:t //d:t",
		{Path: "a/BUILD.bazel"}:             "//a:t //b:t //c:in_suite //d:gate //d:t",
		{Path: "a/README.md"}:               "",
	} {
		got := testGraph(shop+unseen).whollyAffected([]Change{change}, func(dir string) bool { return dir != "g" }, func(file string) (string, bool) { return file[:1], true })
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", change, got, want)
		}
	}
}

func TestUnion(t *testing.T) {
	got, err := union([]string{"//...", "a:b", "-//c/...", "-//d", "//c:e"})
	if want := `set( "//..." "a:b") - "//c/..." - "//d" + set( "//c:e")`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestParseLabels(t *testing.T) {
	got, err := ParseLabels("\uFEFF//a:t\r\n\n  @@//b:t \r//c/d\n# note\n@other//e:t\n//external:f")
	if want := []string{"//a:t", "//b:t", "//c/d:d"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := ParseLabels(""); got == nil || err != nil {
		t.Errorf("an empty list gives %#v, %v", got, err)
	}
	for _, text := range []string{"a:t", "//a/...", `{"//a:t": "hash"}`} {
		if _, err := ParseLabels(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
