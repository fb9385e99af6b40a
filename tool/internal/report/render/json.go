package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// writeJSON prints the report as protojson, a file to a line, so that memory stays flat.
// It leaves out what only the cache needs, which differs from machine to machine.
func writeJSON(w *bufio.Writer, report *pb.Report, _ Options) error {
	header := merge.WithFiles(report, nil)
	header.Cache, header.Runs, header.Baseline = nil, nil, nil
	head, err := stableJSON(header)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, `%s,"files":[`, bytes.TrimSuffix(head, []byte("}")))
	for i, file := range report.Files {
		data, err := stableJSON(withoutEvidence(file))
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s%s", separator(i), data)
	}
	_, err = w.WriteString("\n]}\n")
	return err
}

func withoutEvidence(file *pb.File) *pb.File {
	mutants := slices.Clone(file.Mutants)
	for i, mutant := range mutants {
		if mutant.GetVerdict().GetEvidence() != 0 || mutant.GetVerdict().GetParts() != nil {
			mutants[i] = merge.WithVerdict(mutant, merge.WithEvidence(mutant.Verdict, 0))
			mutants[i].Verdict.Parts = nil
		}
	}
	return merge.WithMutants(file, mutants)
}

// stableJSON takes out the spaces that protojson varies on purpose.
func stableJSON(message proto.Message) ([]byte, error) {
	data, err := protojson.Marshal(message)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, data)
	return compact.Bytes(), err
}

// separator goes before item i of a list that has an item on each line.
func separator(i int) string {
	if i == 0 {
		return "\n"
	}
	return ",\n"
}

// object is a JSON object, for the formats whose types would be longer than the code that fills them.
type object = map[string]any

// writeValue prints a prefix and a value. Its <, > and & are escaped, so it can stand in a script element.
func writeValue(w *bufio.Writer, prefix string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s", prefix, data)
	return err
}
