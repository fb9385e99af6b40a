package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/filter"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// project is where a command runs, and with what settings.
type project struct {
	root    string // the repository root, absolute and free of symlinks
	dir     string // the working directory, likewise
	hasCode bool   // root is a repository or a module, not just the working directory
	config  *config.Config
}

// openProject finds the root and loads the settings, with the flags that config.Bind gave cmd.
func openProject(cmd *cobra.Command) (*project, error) {
	p, err := findProject()
	if err != nil {
		return nil, err
	}
	if p.config, err = config.Load(p.root, os.Environ(), cmd.Flags()); err != nil {
		return nil, usageError(err)
	}
	return p, nil
}

func findProject() (*project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	root := findRoot(dir)
	return &project{root: cmp.Or(root, dir), dir: dir, hasCode: root != ""}, nil
}

// findRoot does without git, which only the commands that read history need.
func findRoot(dir string) string {
	for _, marker := range []string{".git", "go.work", "go.mod"} {
		for at := dir; ; at = filepath.Dir(at) {
			if _, err := os.Stat(filepath.Join(at, marker)); err == nil {
				return at
			}
			if at == filepath.Dir(at) {
				break
			}
		}
	}
	return ""
}

// reportsDir is the folder of the stored reports.
func (p *project) reportsDir() string {
	return p.config.Path("output", p.config.Output, p.root, p.dir)
}

func (p *project) reports() store.Dir { return store.Dir(p.reportsDir()) }

func (p *project) checkout() (store.Checkout, error) {
	keep, err := filter.Paths(p.config.Run.Include, p.config.Run.Exclude)
	if err != nil {
		return store.Checkout{}, usageError(err)
	}
	checkout := store.Checkout{Keep: keep}
	if p.hasCode {
		checkout.Files = os.DirFS(p.root)
	}
	return checkout, nil
}
