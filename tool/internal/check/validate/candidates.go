package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// upgrades lists the modules that a change requires differently, or says that it bears on all code.
func upgrades(ctx context.Context, base, head *snapshot.Snapshot, changes []snapshot.Change) (modules []string, all bool, err error) {
	for _, change := range changes {
		if name := path.Base(change.Path); name != "go.mod" && name != "go.work" {
			continue
		}
		if change.Old.ID == "" || change.New.ID == "" {
			return nil, true, nil
		}
		before, beforeErr := base.ReadAll(ctx, []git.Entry{change.Old})
		after, afterErr := head.ReadAll(ctx, []git.Entry{change.New})
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, false, err
		}
		changed, everything := roots.Compare(before[0].Content, after[0].Content)
		modules, all = append(modules, changed...), all || everything
	}
	return modules, all, nil
}

type listed struct {
	ImportPath, Dir, ForTest string
	Deps                     []string
}

// candidates asks the go command which test binaries link a package that holds a changed file, at any depth,
// or a package of an upgraded module.
func (c *Checker) candidates(ctx context.Context, s *snapshot.Snapshot, changes []snapshot.Change, upgraded []string, all bool) (packages []*pb.PlannedPackage, problems []string) {
	byDir, binaries, modules := map[string]string{}, map[string]listed{}, map[string]string{}
	c.byDir = byDir
	for _, file := range s.Files {
		if path.Base(file.Path) != "go.mod" || passedOver.MatchString(file.Path) {
			continue
		}
		module := path.Dir(file.Path)
		failure, err := goCommand(ctx, c, module, func(p listed) {
			if name, ok := strings.CutSuffix(p.ImportPath, ".test"); ok && byDir[p.Dir] == name {
				binaries[name], modules[name] = p, module
			} else if p.ForTest == "" {
				byDir[p.Dir] = p.ImportPath
			}
		}, "list", slices.Concat(c.options.Flags.Build, []string{"-e", "-test", "-pgo=off", "-json=ImportPath,Dir,ForTest,Deps", "./..."})...)
		if err != nil || failure != "" {
			problems = append(problems, fmt.Sprintf("the module in %s: %v", module, cmp.Or(err, errors.New(failure))))
		}
	}
	if len(byDir) == 0 {
		problems = append(problems, "the go command finds no packages")
	}
	// A test file is linked by its own package's binary only.
	linked, own := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		for dir := range roots.Ancestors(path.Dir(change.Path)) {
			if name, ok := byDir[c.path(dir)]; ok {
				own[name], linked[name] = true, linked[name] || !strings.HasSuffix(change.Path, "_test.go")
				break
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(binaries)) {
		if all || own[name] || slices.ContainsFunc(binaries[name].Deps, func(dep string) bool {
			dep, _, _ = strings.Cut(dep, " ") // "p [q.test]"
			return linked[dep] || roots.Within(upgraded, dep)
		}) {
			packages = append(packages, &pb.PlannedPackage{ImportPath: name, ModuleDir: modules[name]})
		}
	}
	return packages, problems
}
