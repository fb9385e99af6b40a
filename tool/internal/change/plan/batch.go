package plan

import (
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// maxCommand keeps a command line within what Windows allows, and xargs too.
const maxCommand = 30_000

// Batch is one run of go test: packages of one module whose chosen tests one filter matches, and none of their others.
type Batch struct {
	ModuleDir        string
	OutsideWorkspace bool
	Packages         []string // import paths

	folders         []string // of the packages, from the module's
	edited          []string // those of the folders that have a changed Go file
	chosen, skipped map[string]bool
	filtered        bool // false if every test of every package is to run
	unnamed         bool // its packages' tests are not listed, so it can take no filter
	size            int
}

// Batches spreads packages over few runs of go test. With complete, their lists of tests are known to lack none.
func Batches(packages []*pb.PlannedPackage, complete bool) []*Batch {
	total := 0
	for _, pkg := range packages {
		total += size(pkg.GetTests()...) + size(pkg.GetImportPath())
	}
	var batches []*Batch
	for _, pkg := range packages {
		// A package that runs whole joins a filter only if that may leave a single run.
		unnamed := pkg.GetAll() && (!complete || total > maxCommand) && !slices.ContainsFunc(pkg.GetTests(), isBench)
		parts := [][]string{nil}
		if !unnamed {
			parts = split(pkg.GetTests(), maxCommand-size(pkg.GetImportPath()))
		}
		for _, part := range parts {
			i := slices.IndexFunc(batches, func(b *Batch) bool { return b.unnamed == unnamed && len(parts) == 1 && b.fits(pkg, part) })
			if i < 0 {
				i = len(batches)
				batches = append(batches, &Batch{
					ModuleDir: pkg.GetModuleDir(), OutsideWorkspace: pkg.GetOutsideWorkspace(),
					unnamed: unnamed, chosen: map[string]bool{}, skipped: map[string]bool{},
				})
			}
			batches[i].add(pkg, part, len(parts) == 1)
		}
	}
	return batches
}

func size(words ...string) (n int) {
	for _, word := range words {
		n += len(word) + 1
	}
	return n
}

// split cuts names into parts of at most limit bytes. There is always one.
func split(names []string, limit int) [][]string {
	parts, used := [][]string{nil}, 0
	for _, name := range names {
		if used += size(name); used > limit {
			parts, used = append(parts, nil), size(name)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], name)
	}
	return parts
}

func (b *Batch) fits(pkg *pb.PlannedPackage, names []string) bool {
	return b.ModuleDir == pkg.GetModuleDir() && b.size+size(names...)+size(pkg.GetImportPath()) <= maxCommand &&
		!slices.ContainsFunc(names, func(name string) bool { return b.skipped[name] }) &&
		!slices.ContainsFunc(pkg.GetSkipped(), func(name string) bool { return b.chosen[name] })
}

func (b *Batch) add(pkg *pb.PlannedPackage, names []string, whole bool) {
	b.Packages = append(b.Packages, pkg.GetImportPath())
	folder, _ := roots.Below(pkg.GetModuleDir(), pkg.GetDir())
	b.folders = append(b.folders, strings.TrimSuffix("./"+folder, "/"))
	if pkg.GetEdited() {
		b.edited = append(b.edited, b.folders[len(b.folders)-1])
	}
	b.size += size(names...) + size(pkg.GetImportPath())
	b.filtered = b.filtered || !pkg.GetAll() || !whole
	if !whole {
		b.size = maxCommand // another package's names could match those in the other parts
	}
	for _, name := range names {
		b.chosen[name] = true
	}
	for _, name := range pkg.GetSkipped() {
		b.skipped[name] = true
	}
}

// Pattern is a regular expression for the batch's chosen tests, benchmarks aside.
func (b *Batch) Pattern() string { return b.pattern(false) }

func (b *Batch) pattern(benchmarks bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(b.chosen)), func(name string) bool { return isBench(name) != benchmarks })
	if len(names) == 0 {
		return "^$"
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// Folders returns those of the batch's packages, from its module's, and those among them that have a changed Go file.
func (b *Batch) Folders() (all, edited []string) { return b.folders, b.edited }

// Args returns the filters and packages for go test. It names folders, since a Gazelle prefix means nothing to the go command.
func (b *Batch) Args() []string {
	var args []string
	if b.filtered {
		args = append(args, "-run="+b.Pattern())
	}
	if pattern := b.pattern(true); pattern != "^$" {
		args = append(args, "-bench="+pattern)
	}
	return append(args, b.folders...)
}
