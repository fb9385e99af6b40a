package main

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain FILE:LINE [-- go test flags]",
		Short: "List the tests that run a line",
		Long: `List the tests that run a line.

It runs no test. After 'mutcone record', it lists the tests that ran the function which contains the line.
Without a recording, or where a test's record cannot be relied on, it lists the tests that could get to the line.`,
		Example: "  mutcone explain calc/calc.go:12",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 1 && cmd.ArgsLenAtDash() != 1 {
				return errors.New("give one place, such as calc/calc.go:12")
			}
			return nil
		},
		RunE: withPlanner(func(cmd *cobra.Command, p planning, args []string) error {
			file, line, err := p.place(args[0])
			if err != nil {
				return usageError(err)
			}
			p.offerRecording(cmd.Context(), p.planner, p.withPlanTags(args[1:]))
			tree, err := snapshot.Load(cmd.Context(), p.repo, snapshot.Worktree, snapshot.All)
			if err != nil {
				return err
			}
			reacher, err := p.planner.Reacher(cmd.Context(), tree)
			if err != nil {
				return err
			}
			declaration := reacher.DeclarationAt(file, line)
			if declaration == "" {
				return usageError(fmt.Errorf("%s is in no Go declaration of this repository; give a line of a function, type, constant or variable", args[0]))
			}
			lines := &pb.FileScope{Path: file, Lines: []*pb.LineRange{{First: line, Last: line}}}
			reached, err := reacher.Reach(&pb.Scope{Packages: []*pb.PackageScope{{Dir: path.Dir(file), Files: []*pb.FileScope{lines}}}})
			if errors.Is(err, graph.ErrOutside) {
				return usageError(fmt.Errorf("%s is in a folder that ./... passes over", args[0]))
			} else if err != nil {
				return err
			}
			if err := plan.WriteReach(cmd.OutOrStdout(), reached, fmt.Sprintf("%s:%d", file, line), declaration); err != nil {
				return err
			}
			return p.checkDiscovery(cmd, reached.Discovery)
		}),
	}
	config.Bind(cmd, "output", "plan.static", "plan.tags", "plan.no_cache", "plan.cache_dir", "plan.allow_incomplete_discovery")
	return cmd
}

// place reads FILE:LINE, or FILE:LINE:COLUMN as the compiler prints it. It returns the file's path from the repository root.
func (p planning) place(text string) (file string, line uint32, err error) {
	name, rest, _ := strings.Cut(text, ".go:")
	digits, _, _ := strings.Cut(rest, ":")
	number, err := strconv.ParseUint(digits, 10, 32)
	if err != nil || number == 0 {
		return "", 0, fmt.Errorf("%q is not a Go file and a line, such as calc/calc.go:12", text)
	}
	if name += ".go"; !filepath.IsAbs(name) {
		name = filepath.Join(p.dir, name)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(name))
	if err != nil {
		return "", 0, err
	}
	file, err = filepath.Rel(p.repo.Root, filepath.Join(dir, filepath.Base(name)))
	return filepath.ToSlash(file), uint32(number), err
}
