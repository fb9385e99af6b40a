package action

import (
	"fmt"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/choice"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/filter"
)

// Selection says which mutants count. Rewrite plants them all, so that a new selection compiles nothing again.
type Selection struct {
	Mutators []string `json:"mutators,omitempty"`
	Includes []string `json:"includes,omitempty"`
	Excludes []string `json:"excludes,omitempty"`
	Function string   `json:"function,omitempty"`
	Mutants  []string `json:"mutants,omitempty"`
	// Prefix is the workspace's folder in the repository, with its slash. It goes before each path in a filter or a report.
	Prefix string `json:"prefix,omitempty"`
}

// Check reports what is wrong with the selection.
func (s Selection) Check() error {
	_, err := s.compile()
	return err
}

func (s Selection) compile() (func(*pb.File, *pb.Mutant) bool, error) {
	mutators, err := switchableMutators(s.Mutators)
	if err != nil {
		return nil, err
	}
	keepPath, err := filter.Paths(s.Includes, s.Excludes)
	if err != nil {
		return nil, err
	}
	keep, err := choice.Choice{Mutators: mutators, Function: s.Function, Mutants: s.Mutants}.Filter()
	return func(file *pb.File, mutant *pb.Mutant) bool { return keep(mutant) && keepPath(file.Path) }, err
}

// read reads catalogues, and leaves only the selected mutants in them.
func (s Selection) read(paths []string) ([]*pb.Catalogue, error) {
	keep, err := s.compile()
	if err != nil {
		return nil, err
	}
	catalogues, err := readAll[pb.Catalogue](paths)
	if err != nil {
		return nil, err
	}
	for _, catalogue := range catalogues {
		for _, file := range catalogue.Files {
			file.Path = s.Prefix + file.Path
			file.Mutants = slices.DeleteFunc(file.Mutants, func(m *pb.Mutant) bool { return !keep(file, m) })
		}
	}
	return catalogues, nil
}

// switchableMutators resolves a list of mutators, without the one whose mutants need a build each.
func switchableMutators(names []string) ([]string, error) {
	const unswitchable = "constant"
	if slices.Contains(names, unswitchable) {
		return nil, fmt.Errorf("the mutator %q needs a build for each mutant, which only 'mutcone run' does", unswitchable)
	}
	chosen, err := mutate.Chosen(names)
	return slices.DeleteFunc(chosen, func(name string) bool { return name == unswitchable }), err
}
