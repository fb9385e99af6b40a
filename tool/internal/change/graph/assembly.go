package graph

import (
	"context"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

var (
	assemblyWord = regexp.MustCompile(`[\pL\pN_]+`)
	// beyondNames matches assembly whose words do not tell what it uses or defines: it has a header of its own,
	// or a symbol of a package other than its own, runtime and syscall.
	beyondNames = regexp.MustCompile(`[\pL\pN_]·|#\s*include`)
	harmless    = strings.NewReplacer("runtime·", "·", "syscall·", "·", `#include "textflag.h"`, "", `#include "go_asm.h"`, "", `#include "funcdata.h"`, "")
)

const anyName = "*"

// namesIn returns the words of an assembly file as a list, or anyName.
func namesIn(assembly []byte) string {
	text := harmless.Replace(string(assembly))
	if beyondNames.MatchString(text) {
		return anyName
	}
	words := assemblyWord.FindAllString(text, -1)
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

var assemblyNames = blobcache.Analysis{Kind: 's', Run: func(content []byte) (blobcache.Value, error) {
	return blobcache.Value{Head: []byte(namesIn(content))}, nil
}}

// linkAssembly notes which Go code each package's assembly may use.
func (g *Graph) linkAssembly(ctx context.Context, files []git.Entry) error {
	files = slices.DeleteFunc(files, func(f git.Entry) bool { return g.packageIn(dirOf(f.Path)) == nil })
	values, err := g.cache.Analyze(ctx, g.from, files, func(string) blobcache.Analysis { return assemblyNames })
	for i, value := range values {
		names := string(value.Head)
		if files[i].Kind != git.Regular {
			names = anyName
		}
		g.packageIn(dirOf(files[i].Path)).addAssembly(names)
	}
	return err
}

func (p *Package) addAssembly(names string) {
	if p.native, p.open = true, true; names == anyName {
		p.hide(p.start[library], RuleAssembly)
	} else {
		p.assembly = slices.AppendSeq(p.assembly, symbol.Words(names))
		slices.Sort(p.assembly)
	}
}

// assemblyUsers returns the edges from a declaration that its package's assembly names to the functions which that implements.
// Through go_asm.h, assembly knows a constant as const_Name and a field as Type_field.
func (n *Node) assemblyUsers() (edges []edge) {
	words, name := n.pkg.assembly, n.symbol.GetName()
	if len(words) == 0 || n.symbol == nil {
		return nil
	}
	_, named := slices.BinarySearch(words, name)
	_, constant := slices.BinarySearch(words, "const_"+name)
	field, _ := slices.BinarySearch(words, name+"_")
	if !named && !constant && (field == len(words) || !strings.HasPrefix(words[field], name+"_")) {
		return nil
	}
	for _, user := range n.pkg.load().nodes {
		_, defined := slices.BinarySearch(words, user.symbol.GetName())
		if defined && user.symbol.GetKind() <= pb.Symbol_METHOD && !user.hasBody() && user.symbol.GetFirstLine() > 0 {
			edges = append(edges, edge{user, RuleAssembly})
		}
	}
	if edges == nil { // Go gets into it in some other way
		edges = []edge{{n.pkg.start[library], RuleAssembly}}
	}
	return edges
}
