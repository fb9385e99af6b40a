package render

import (
	"bufio"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

var strykerStatus = map[pb.Status]string{
	pb.Status_STATUS_UNSPECIFIED: "Pending",
	pb.Status_KILLED:             "Killed",
	pb.Status_TIMEOUT:            "Timeout",
	pb.Status_SURVIVED:           "Survived",
	pb.Status_NOT_COVERED:        "NoCoverage",
	pb.Status_IGNORED:            "Ignored",
	pb.Status_ACCEPTED:           "Ignored",
	pb.Status_FLAKY:              "Survived",
	pb.Status_ERROR:              "RuntimeError",
}

type strykerMutant struct {
	ID          string `json:"id"`
	MutatorName string `json:"mutatorName"`
	Replacement string `json:"replacement"`
	Location    struct {
		Start position `json:"start"`
		End   position `json:"end"`
	} `json:"location"`
	Status       string   `json:"status"`
	StatusReason string   `json:"statusReason,omitempty"`
	Description  string   `json:"description,omitempty"`
	KilledBy     []string `json:"killedBy,omitempty"`
	CoveredBy    []string `json:"coveredBy,omitempty"`
}

// writeStryker prints version 2 of the mutation-testing-report-schema.
func writeStryker(w *bufio.Writer, report *pb.Report, o Options) error {
	head := `{"schemaVersion":"2","thresholds":{"high":80,"low":60},"framework":`
	if err := writeValue(w, head, object{"name": "mutcone", "version": o.Version}); err != nil {
		return err
	}
	// The schema leaves config free, and has no other place for what is not a mutant.
	if lines := Account(report); len(lines) > 0 {
		if err := writeValue(w, `,"config":`, object{"account": lines}); err != nil {
			return err
		}
	}
	fmt.Fprint(w, `,"files":{`)
	tests := strykerTests{map[[2]string]string{}, map[string]map[string][]object{}}
	for i, file := range report.Files {
		mutants := make([]strykerMutant, 0, len(file.Mutants))
		findings := findingsIn(report, file, nil)
		for m := range mutantsOf(file) {
			mutants = append(mutants, toStryker(m, findings[m.Mutant], tests))
		}
		if err := writeValue(w, separator(i), file.Path); err != nil {
			return err
		}
		source := strings.TrimPrefix(string(file.Source), byteOrderMark)
		if err := writeValue(w, ":", object{"language": "go", "source": source, "mutants": mutants}); err != nil {
			return err
		}
	}
	if err := writeValue(w, "\n},\"testFiles\":", tests.packages); err != nil {
		return err
	}
	_, err := w.WriteString("}\n")
	return err
}

func toStryker(f mutant, gap Finding, tests strykerTests) strykerMutant {
	m := strykerMutant{
		ID: f.Id, MutatorName: f.Mutator, Replacement: f.Replacement,
		Status: strykerStatus[f.status()], StatusReason: f.GetVerdict().GetReason(),
	}
	m.Location.Start, m.Location.End = f.source.position(int(f.Start)), f.source.position(int(f.End))
	if f.status() == pb.Status_FLAKY {
		m.StatusReason = "flaky"
	}
	if gate.IsMissed(f.status()) {
		m.Description = gap.explanation()
	}
	if killer := f.GetVerdict().GetKiller(); killer != nil {
		m.KilledBy = []string{tests.id(killer)}
	}
	for _, test := range f.GetVerdict().GetTests() {
		m.CoveredBy = append(m.CoveredBy, tests.id(test))
	}
	return m
}

// strykerTests numbers the tests. A package stands in for the schema's test file.
type strykerTests struct {
	ids      map[[2]string]string
	packages map[string]map[string][]object
}

func (t strykerTests) id(test *pb.Test) string {
	key := [2]string{test.GetPackage(), test.GetName()}
	if t.ids[key] == "" {
		t.ids[key] = fmt.Sprint(len(t.ids))
		entry := object{"id": t.ids[key], "name": testName(test, key[0])}
		t.packages[key[0]] = map[string][]object{"tests": append(t.packages[key[0]]["tests"], entry)}
	}
	return t.ids[key]
}
