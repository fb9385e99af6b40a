// Package plan selects the tests that a change can affect. It reads files and git objects, and builds and runs none of the code.
package plan

import (
	"context"
	"errors"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Options says how to plan.
type Options struct {
	graph.Options

	CacheDir   string       // empty keeps nothing between runs
	Benchmarks bool         // discover benchmarks
	NoTests    bool         // do not discover tests, fuzz targets and examples
	Targets    []*pb.Target // from manifests
	AlwaysRun  []string     // besides what the snapshots' configuration lists
}

// InputError is a fault in the options or the configuration, as opposed to the repository.
type InputError struct{ error }

// Planner makes plans for one repository, one at a time.
type Planner struct {
	repo    *git.Repo
	options Options
	cache   *blobcache.Cache
	place   func() roots.Place
	offer   func() record.Offer // nil without a recording
}

// analysisVersion keeps the caches of builds from different sources apart where the go command stamps no version.
// Raise it with any change to what package symbol returns.
const analysisVersion = "7"

// New starts to read the cache and the settings of the go command, which is why it pays to call it early.
func New(repo *git.Repo, options Options) *Planner {
	version := analysisVersion + runtime.Version()
	if info, ok := debug.ReadBuildInfo(); ok {
		version += info.Main.Version
	}
	place := sync.OnceValue(func() roots.Place { return roots.Locate(context.Background(), repo.Root) })
	go place()
	return &Planner{repo, options, blobcache.Open(options.CacheDir, version), place, nil}
}

// Save stores the analysis for later runs. If it fails, the plans still hold.
func (p *Planner) Save() error { return p.cache.Save() }

// Snapshots lists both ends of a change as the planner needs them.
func (p *Planner) Snapshots(ctx context.Context, r snapshot.Range) (base, head *snapshot.Snapshot, err error) {
	base, head, err = r.Load(ctx, p.repo, snapshot.All)
	if errors.Is(err, git.ErrUnknownRef) && r.Base == "HEAD" && head != nil && !snapshot.IsRevision(r.Head) {
		base, err = snapshot.Empty(p.repo), nil // before the first commit
	}
	if err != nil {
		return nil, nil, err
	}
	return base, head, errors.Join(complete(ctx, base), complete(ctx, head))
}

// Snapshot lists one revision, INDEX or WORKTREE as the planner needs it.
func (p *Planner) Snapshot(ctx context.Context, name string) (*snapshot.Snapshot, error) {
	s, err := snapshot.Load(ctx, p.repo, name, snapshot.All)
	if err != nil {
		return nil, err
	}
	return s, complete(ctx, s)
}

// complete adds what the go command sees and git does not: ignored Go files in tracked packages, and what links lead to.
func complete(ctx context.Context, s *snapshot.Snapshot) error {
	err := s.AddIgnored(func(name string) bool {
		dir := path.Dir(name)
		return name == config.FileName || name == "go.work" || graph.IsGo(name) &&
			slices.ContainsFunc(s.Under(dir), func(f git.Entry) bool { return graph.IsGo(f.Path) && path.Dir(f.Path) == dir })
	})
	return errors.Join(err, s.FollowLinks(ctx, func(name string) bool { return !graph.IsGo(name) && !roots.Defines(name) }))
}

// Roots returns the modules and workspaces of a snapshot.
func (p *Planner) Roots(ctx context.Context, s *snapshot.Snapshot) (*roots.Set, error) {
	set, err := roots.Find(ctx, s, p.cache, nil)
	if err == nil {
		set.Settle(p.place())
	}
	return set, err
}

func (p *Planner) load(ctx context.Context, s *snapshot.Snapshot) (*graph.Graph, error) {
	g, err := graph.Load(ctx, s, p.cache, p.place(), p.options.Options)
	if errors.Is(err, roots.ErrBadRoot) {
		err = InputError{err}
	}
	return g, err
}

// Plan selects the tests that the change over a range can affect.
func (p *Planner) Plan(ctx context.Context, r snapshot.Range) (*pb.Plan, error) {
	base, head, err := p.Snapshots(ctx, r)
	if err != nil {
		return nil, err
	}
	return p.Between(ctx, base, head)
}

// Between is Plan for snapshots that are already listed.
func (p *Planner) Between(ctx context.Context, base, head *snapshot.Snapshot) (*pb.Plan, error) {
	changes := snapshot.Diff(base, head)
	s, err := p.newSelector(ctx, base, head)
	if err != nil {
		return nil, err
	}
	change, err := s.graph.Since(ctx, base, changes)
	if err != nil {
		return nil, err
	}
	plan := s.choose(change, record.NewFiles(base, head, changes))
	plan.ChangedFiles = uint32(len(changes))
	return plan, nil
}

// Reach selects the tests of the working tree that can run, or depend on, the code in a scope.
// Of the plan's packages it keeps those that have tests to run. It fails with graph.ErrOutside if it cannot tell.
func (p *Planner) Reach(ctx context.Context, tree *snapshot.Snapshot, scope *pb.Scope) (*pb.Plan, error) {
	r, err := p.Reacher(ctx, tree)
	if err != nil {
		return nil, err
	}
	return r.Reach(scope)
}

// A Reacher answers Reach for one working tree any number of times, one at a time. An answer reads no file and starts no process.
type Reacher struct{ selector *selector }

// Reacher reads the tree, and finds out which records still hold for it.
func (p *Planner) Reacher(ctx context.Context, tree *snapshot.Snapshot) (*Reacher, error) {
	if err := complete(ctx, tree); err != nil {
		return nil, err
	}
	s, err := p.forRuns().newSelector(ctx, tree, tree)
	if err != nil {
		return nil, err
	}
	return &Reacher{s}, nil
}

// DeclarationAt names the declaration that holds a line of a file, or returns "" if there is none.
func (r *Reacher) DeclarationAt(file string, line uint32) string {
	return r.selector.graph.DeclarationAt(file, line)
}

// Reach is like that of a Planner. The scope may be as small as the line of one mutant.
func (r *Reacher) Reach(scope *pb.Scope) (*pb.Plan, error) {
	change, err := r.selector.graph.Mutating(scope)
	if err != nil {
		return nil, err
	}
	plan := r.selector.choose(change, record.Files{})
	plan.Packages = slices.DeleteFunc(plan.Packages, OnlyCompiles)
	return plan, nil
}

// Touched selects the Go tests of head that the change from base is seen to touch: through their code, their helpers or their data.
// Unlike a plan it takes no test just to be safe, and holds no package without tests to run.
func (p *Planner) Touched(ctx context.Context, base, head *snapshot.Snapshot) (*pb.Plan, error) {
	base, head = base.Taking(base, nil), head.Taking(head, nil) // Following links changes them.
	if err := errors.Join(complete(ctx, base), complete(ctx, head)); err != nil {
		return nil, err
	}
	strict := p.forRuns()
	strict.options.NoGuesses, strict.offer = true, nil
	plan, err := strict.Between(ctx, base, head)
	if err == nil {
		plan.Packages = slices.DeleteFunc(plan.Packages, func(pkg *pb.PlannedPackage) bool { return len(pkg.Tests) == 0 })
	}
	return plan, err
}

// forRuns returns a planner that sees every Go test and nothing else. A verdict is that of go test in the run's own build,
// whatever plans are set to list.
func (p *Planner) forRuns() *Planner {
	all := *p
	all.options.Platform, all.options.NoTests, all.options.Benchmarks, all.options.Targets = nil, false, false, nil
	return &all
}

// Discover lists the targets of a revision, INDEX or WORKTREE.
func (p *Planner) Discover(ctx context.Context, name string) (*pb.Manifest, error) {
	s, err := p.Snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	g, err := p.load(ctx, s)
	if err != nil {
		return nil, err
	}
	manifest := &pb.Manifest{Discovery: g.Gaps}
	for t := range p.discover(g).all {
		manifest.Targets = append(manifest.Targets, t.message())
	}
	slices.SortFunc(manifest.Targets, byID)
	return manifest, nil
}

// Prune drops from the cache what none of the named snapshots needs, and counts the files that are left and that went.
func (p *Planner) Prune(ctx context.Context, keep []string) (kept, dropped int, err error) {
	ids := map[string]bool{}
	for _, name := range keep {
		s, err := p.Snapshot(ctx, name)
		if err != nil {
			return 0, 0, err
		}
		for _, file := range s.Files {
			ids[file.ID] = true
		}
	}
	return p.cache.Prune(func(id string) bool { return ids[id] })
}
