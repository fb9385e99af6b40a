package cache

import (
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Catalogue returns a package's mutants, without switches, if an earlier report has them all and every verdict
// holds. The package then need not be type-checked, let alone built. choice spells out all that picks mutants.
func (c *Cache) Catalogue(subject *load.Package, choice string) *pb.Catalogue {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, report := range c.Earlier {
		stored, ok := report.GetCache().GetCatalogues()[subject.ImportPath]
		if !ok {
			continue
		}
		var files []*pb.File
		for _, file := range c.files[subject.ImportPath] {
			if i, found := slices.BinarySearchFunc(report.Files, file, merge.CompareFiles); found && report.Files[i] == file {
				files = append(files, file)
			}
		}
		if c.digestOfCatalogue(subject, choice, files) != stored {
			continue
		}
		if catalogue := c.settled(subject, files); catalogue != nil {
			c.catalogues[subject] = stored
			return catalogue
		}
	}
	return nil
}

func (c *Cache) settled(subject *load.Package, files []*pb.File) *pb.Catalogue {
	catalogue := &pb.Catalogue{ImportPath: subject.ImportPath}
	for _, file := range files {
		fresh := &pb.File{Path: file.Path, ImportPath: file.ImportPath, Source: file.Source, Lines: file.Lines}
		for _, mutant := range file.Mutants {
			if mutant.GetVerdict().GetStatus() != pb.Status_IGNORED {
				if !c.recall(subject, file, mutant).Settled {
					return nil
				}
				mutant = merge.WithVerdict(mutant, nil)
			}
			fresh.Mutants = append(fresh.Mutants, mutant)
		}
		catalogue.Files = append(catalogue.Files, fresh)
	}
	return catalogue
}

// Catalogued notes the mutants that the mutate stage found in a package.
func (c *Cache) Catalogued(subject *load.Package, choice string, catalogue *pb.Catalogue) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalogues[subject] = c.digestOfCatalogue(subject, choice, catalogue.Files)
}

// digestOfCatalogue covers the mutants too, so that a report with more or fewer of them does not match.
func (c *Cache) digestOfCatalogue(subject *load.Package, choice string, files []*pb.File) uint64 {
	var mutants uint64 // a sum, since a catalogue and a report order them differently
	for _, file := range files {
		whole := newDigest(file.Path, file.Source)
		for _, lines := range file.Lines {
			whole.add(lines.First, lines.Last)
		}
		mutants += whole.sum()
		for _, m := range file.Mutants {
			reason := ""
			if m.GetVerdict().GetStatus() == pb.Status_IGNORED {
				reason = "ignored: " + m.Verdict.Reason
			}
			mutants += newDigest(m.Id, m.Line, m.Column, reason).sum()
		}
	}
	return newDigest(c.build.ofPackage(subject), choice, mutants).sum()
}
