package render

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// mutant is a mutant in its file, and the words that all formats use for it.
type mutant struct {
	*pb.Mutant
	file   *pb.File
	source *source
}

// mutantsOf yields every mutant of the files.
func mutantsOf(files ...*pb.File) iter.Seq[mutant] {
	return func(yield func(mutant) bool) {
		for _, file := range files {
			source := newSource(file.Source)
			for _, m := range file.Mutants {
				if !yield(mutant{m, file, source}) {
					return
				}
			}
		}
	}
}

func (m mutant) status() pb.Status { return m.GetVerdict().GetStatus() }

func statusName(status pb.Status) string {
	if status == pb.Status_STATUS_UNSPECIFIED {
		return "untested"
	}
	return strings.ReplaceAll(strings.ToLower(status.String()), "_", " ")
}

func (m mutant) place() string { return fmt.Sprintf("%s:%d:%d", m.file.Path, m.Line, m.Column) }

// span runs from where the mutant is shown, which in a diff run is on a changed line, to its end.
func (m mutant) span() (start, end position) {
	shown := m.source.offset(int(m.Line), int(m.Column))
	return m.source.position(shown), m.source.position(max(shown, int(m.End)))
}

// title is, for one, "survived: comparison in InRange".
func (m mutant) title() string { return m.lost(statusName(m.status()) + ": " + m.subject()) }

func (m mutant) subject() string { return strings.TrimSuffix(m.Mutator+" in "+m.Function, " in ") }

// lost marks the words about a lost kill as such.
func (m mutant) lost(words string) string {
	if m.BaseKiller == nil {
		return words
	}
	return words + " (lost kill)"
}

// loss names the test that detected a lost kill at the base. For any other mutant it is empty.
func (m mutant) loss() string {
	if m.BaseKiller == nil {
		return ""
	}
	return "Before this change it was detected by " + testName(m.BaseKiller, m.file.ImportPath) + "."
}

// change is the mutant in one line.
func (m mutant) change() string {
	brief := func(code string) string { return shorten(strings.Join(strings.Fields(shorten(code, 400)), " "), 80) }
	original := brief(string(m.source.text[m.Start:m.End]))
	if m.Replacement == "" {
		return original + " removed"
	}
	return cmp.Or(original, "nothing") + " → " + brief(m.Replacement)
}

// diff is the mutant's lines, before and after, each with its sign.
func (m mutant) diff() []string {
	if m.Start == m.End && m.Replacement == "" { // it stands for code that could not be read
		return nil
	}
	before, after := m.source.around(int(m.Start), int(m.End))
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	var lines []string
	add := func(sign, code string) {
		const most = 6
		if code = before + code + after; strings.TrimSpace(code) == "" {
			return
		}
		all := strings.Split(strings.TrimRight(code, " \t\r\n"), "\n")
		for _, line := range all[:min(len(all), most)] {
			line = strings.ReplaceAll(strings.TrimPrefix(line, indent), "\t", "    ")
			lines = append(lines, Plain(strings.TrimRight(sign+shorten(line, 300), " \r")))
		}
		if len(all) > most {
			lines = append(lines, sign+"… "+gate.Plural(len(all)-most, "more line"))
		}
	}
	add("- ", string(m.source.text[m.Start:m.End]))
	add("+ ", m.Replacement)
	return lines
}

// testName is the test's name, as code in the package from would write it.
func testName(test *pb.Test, from string) string {
	switch {
	case test.GetName() == "":
		return test.GetPackage() + " (outside any test)"
	case test.Package == from:
		return test.Name
	default:
		return path.Base(test.Package) + "." + test.Name
	}
}

// rerun is the command that tests this mutant alone, as its run did, and leaves that run's report in place.
func (m mutant) rerun(settings *pb.Settings) string {
	if system := settings.GetBuildSystem(); system != "" {
		return "mutcone " + shellWord(system) + " --mutant " + shellWord(m.Id) + " --no-store"
	}
	words := []string{"mutcone", "run", "--mutant", m.Id, "--no-store"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	add("--tests", settings.GetTests())
	add("--skip-tests", settings.GetSkipTests()...)
	add("--writable", settings.GetWritable()...)
	add("--network", settings.GetNetwork()...)
	if m.file.ImportPath != "" {
		words = append(words, m.file.ImportPath)
	}
	if flags := settings.GetGoTestFlags(); len(flags) > 0 {
		words = append(append(words, "--"), flags...)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}
