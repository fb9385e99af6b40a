package graph

import (
	"iter"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// NamedBy yields, with the path of its file, each declaration outside the test files that some tests of a package lead to by name.
func (g *Graph) NamedBy(importPath string, names []string) iter.Seq2[string, *pb.Symbol] {
	var from []*Node
	for _, p := range g.resolve(importPath).packages {
		for _, node := range p.load().nodes {
			if node.symbol.GetTarget() && slices.Contains(names, node.symbol.GetName()) {
				from = append(from, node)
			}
		}
	}
	return func(yield func(string, *pb.Symbol) bool) {
		for node := range reachable(from, unlimited) {
			if node.side == library && node.symbol.GetFirstLine() > 0 && !yield(node.file.Path, node.symbol) {
				return
			}
		}
	}
}

// DeclarationAt names the declaration that holds a line of a file, or returns "" if there is none.
func (g *Graph) DeclarationAt(name string, line uint32) string {
	if p := g.packageIn(dirOf(name)); p != nil {
		for _, node := range p.declaredIn(name) {
			if node.symbol.GetFirstLine() <= line && line <= node.symbol.GetLastLine() {
				return node.String()
			}
		}
	}
	return ""
}

// Outline returns what the file says of itself, such as its imports.
func (f *File) Outline() *pb.Outline { return f.file.outline }
