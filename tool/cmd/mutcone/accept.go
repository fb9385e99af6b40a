package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/report/accept"
	"github.com/mutcone/mutcone/tool/internal/report/finding"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// acceptance is what the user asked of the accept command.
type acceptance struct {
	ids        []string
	reason     string
	all, prune bool
}

func newAcceptCommand() *cobra.Command {
	var a acceptance
	cmd := &cobra.Command{
		Use:   "accept [ids]",
		Short: "Accept missed mutants, so that gates fail only on new ones",
		Long: `Accept missed mutants, so that gates fail only on new ones.

An accepted mutant needs no test, and does not count in the score. This command adds it to mutcone.accepted,
which you should commit. It looks each id up in the last run, and then in the main report.`,
		Example: `  mutcone accept 3f9c2a7be01d44 --reason "the order does not matter"
  mutcone run && mutcone accept --all --reason "older than our use of mutcone"
  mutcone run && mutcone accept --prune`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch a.ids = args; {
			case len(args) > 0 && a.all, len(args) == 0 && !a.all && !a.prune:
				return usageError(errors.New("name the mutants to accept by their ids, or all that the last run missed with --all"))
			case strings.TrimSpace(a.reason) == "" && (a.all || len(args) > 0):
				return usageError(errors.New("say why these mutants need no test, with --reason TEXT"))
			}
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			return p.accept(cmd, a)
		},
	}
	cmd.Flags().StringVar(&a.reason, "reason", "", "a `TEXT` that tells reviewers why these mutants need no test")
	cmd.Flags().BoolVar(&a.all, "all", false, "accept every mutant that the last run missed")
	cmd.Flags().BoolVar(&a.prune, "prune", false, "remove the accepted mutants that the last run detected, or whose code is gone")
	config.Bind(cmd, "output", "accepted")
	return cmd
}

func (p *project) accept(cmd *cobra.Command, a acceptance) error {
	list, err := p.acceptedList()
	if err != nil {
		return err
	}
	reports, err := p.storedReports()
	if err != nil {
		return err
	}
	last := reports[0]
	pruned := 0
	if a.prune {
		pruned = list.Prune(last, p.files())
	}
	before := len(list)
	for _, file := range last.Files {
		for _, m := range file.Mutants {
			if a.all && gate.IsMissed(m.Verdict.GetStatus()) && list[m.Id].ID == "" {
				list.Add(last, file, m, a.reason)
			}
		}
	}
	var named []storedMutant
	for _, id := range a.ids {
		found, err := findMutant(reports, id)
		if err != nil {
			return err
		}
		if !gate.IsMissed(found.Verdict.GetStatus()) {
			return usageError(fmt.Errorf("the tests did not miss mutant %s, so there is nothing to accept", id))
		}
		list.Add(found.report, found.file, found.Mutant, a.reason)
		named = append(named, found)
	}
	if len(list)+pruned == 0 {
		cmd.PrintErrln("There is nothing to accept or remove.")
		return nil
	}
	if err := store.Replace(p.acceptedPath(), list.Write); err != nil {
		return err
	}
	if a.prune {
		cmd.PrintErrf("Removed %s.\n", gate.Plural(pruned, "stale line"))
	}
	if a.all || len(a.ids) > 0 {
		cmd.PrintErrf("Accepted %s in %s. Commit that file.\n", gate.Plural(len(list)-before, "more mutant"), render.Plain(p.config.Accepted))
	}
	for _, found := range named {
		mentionTheRest(cmd, list, found)
	}
	return nil
}

// mentionTheRest names the other mutants of an accepted one's finding, which still count.
func mentionTheRest(cmd *cobra.Command, list accept.List, found storedMutant) {
	for _, f := range finding.All(found.report.Diff.GetOldCode(), found.file) {
		if !slices.Contains(f.Mutants, found.Mutant) {
			continue
		}
		var rest []string
		for _, m := range f.Mutants {
			if list[m.Id].ID == "" {
				rest = append(rest, m.Id)
			}
		}
		if rest != nil {
			cmd.PrintErrln(render.Plain(fmt.Sprintf("The finding of %s has other mutants, which still count: %s", found.Id, strings.Join(rest, " "))))
		}
	}
}

func (p *project) acceptedPath() string {
	return p.config.Path("accepted", p.config.Accepted, p.root, p.dir)
}

func (p *project) acceptedList() (accept.List, error) {
	list, err := accept.Read(p.acceptedPath())
	if err != nil {
		return nil, usageError(err)
	}
	return list, nil
}

// withAccepted copies a report for printing and gating.
func (p *project) withAccepted(report *pb.Report) (*pb.Report, error) {
	list, err := p.acceptedList()
	return list.Apply(report, p.config.Accepted, p.files()), err
}

// files returns the checkout, or nil where the code is not at hand.
func (p *project) files() fs.FS {
	if !p.hasCode {
		return nil
	}
	return os.DirFS(p.root)
}
