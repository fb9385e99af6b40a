package render

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// changes sorts the mutants of a later report by what an earlier one said of them.
type changes struct {
	added, fixed, lost []mutant
	absent             int // missed before, and without a verdict now
}

func changesBetween(before, after *pb.Report) (c changes) {
	was := map[string]*pb.Verdict{}
	for m := range mutantsOf(before.Files...) {
		was[m.Id] = m.Verdict
	}
	c.absent = gate.Count(before.Files...).Missed()
	for m := range mutantsOf(after.Files...) {
		missed, missedBefore := gate.IsMissed(m.status()), gate.IsMissed(was[m.Id].GetStatus())
		switch {
		case missed && merge.Detected(was[m.Id]):
			c.lost = append(c.lost, m)
		case missed && !missedBefore:
			c.added = append(c.added, m)
		case missedBefore && merge.Detected(m.Verdict):
			c.fixed = append(c.fixed, m)
		}
		if missedBefore && (missed || merge.Detected(m.Verdict)) {
			c.absent--
		}
	}
	return c
}

// WriteChanges lists the mutants that are newly missed, fixed and lost from one report to another, as text or as JSON.
func WriteChanges(w io.Writer, asJSON bool, before, after *pb.Report) error {
	c, out := changesBetween(before, after), bufio.NewWriter(w)
	groups := []struct {
		name, meaning string
		mutants       []mutant
	}{
		{"new", "missed, and not in the first report", c.added},
		{"fixed", "missed before, and detected now", c.fixed},
		{"lost", "detected before, and missed now", c.lost},
	}
	if asJSON {
		type placed struct {
			File string `json:"file"`
			mutantJSON
		}
		all := object{"absent": c.absent}
		for _, group := range groups {
			list := []placed{}
			for _, m := range group.mutants {
				list = append(list, placed{m.file.Path, m.toJSON()})
			}
			all[group.name] = list
		}
		return errors.Join(json.NewEncoder(out).Encode(all), out.Flush())
	}
	for _, group := range groups {
		if len(group.mutants) > 0 {
			fmt.Fprintf(out, "%d %s (%s):\n", len(group.mutants), group.name, group.meaning)
		}
		for _, m := range group.mutants {
			fmt.Fprintln(out, " ", Plain(fmt.Sprintf("%s: %s (%s) %s", m.place(), m.title(), m.change(), m.Id)))
		}
	}
	if c.absent > 0 {
		fmt.Fprintf(out, "The second report has no verdict on %s that the first missed.\n", gate.Plural(c.absent, "mutant"))
	}
	fmt.Fprintf(out, "%d new, %d fixed, %d lost. Mutation score: %s before, %s now.\n",
		len(c.added), len(c.fixed), len(c.lost), scoreOf(gate.Count(before.Files...)), scoreOf(gate.Count(after.Files...)))
	return out.Flush()
}
