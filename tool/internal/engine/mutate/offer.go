package mutate

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"path"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// maxDepth limits nesting, where each link of a chain such as a || b || c is a level. A site costs time in proportion to its depth.
const maxDepth = 1000

// offer turns the faults that are wanted into mutants, and gives each a switch or a reason to go without.
func (p *place) offer(s site) {
	if len(p.stack) > maxDepth {
		p.tooDeep = cmp.Or(p.tooDeep, p.node.Pos())
		return
	}
	p = p.down(s.node)
	home := p.findHome()
	if home.unreachable || home.declaration != (p.mutator == constantsName) {
		return
	}
	var live []*pb.Mutant
	var faults []fault
	for _, x := range s.faults {
		x.text = p.padded(x)
		m := p.mutant(x)
		if m == nil {
			continue
		}
		if home.constant != nil && !home.constant.accepts(&x) {
			continue
		}
		p.mutants = append(p.mutants, m)
		if reason := p.ignoreReason(x); reason != "" {
			m.Verdict = &pb.Verdict{Status: pb.Status_IGNORED, Reason: reason}
		} else if !home.declaration {
			live, faults = append(live, m), append(faults, x)
		}
	}
	if len(live) == 0 {
		return
	}
	if s.wire != nil && home.constant == nil && !home.fragile && (!s.eager || !p.readsEarly()) {
		index, key := p.newSite()
		s.wire(key)
		for i, m := range live {
			m.Switch = p.newSwitch(index, max(faults[i].variant, 1), faults[i].infection)
			m.Switch.OnlyReach = s.onlyReach
		}
		return
	}
	for i, m := range live {
		wire, infection := p.wireCopy(faults[i]), uint32(0)
		if home.constant != nil && !home.fragile {
			if pick := home.constant.wirePick(faults[i]); pick != nil {
				wire, infection = pick, hook.Reached
			}
		}
		if wire == nil {
			m.Verdict = &pb.Verdict{Status: pb.Status_IGNORED, Reason: "cannot be instrumented"}
			continue
		}
		index, key := p.newSite()
		wire(key)
		m.Switch = p.newSwitch(index, 1, infection)
	}
}

func (p *place) newSwitch(site, variant, infection uint32) *pb.Switch {
	return &pb.Switch{
		Site: site, Variant: variant, InfectionBits: infection,
		RacesClock: p.racing, WritesSharedState: p.sharing, InSharedWrite: p.inSharedWrite(), ComparisonSite: p.comparisonSite(),
	}
}

func (u *unit) newSite() (index uint32, key string) {
	u.sites++
	return u.sites - 1, fmt.Sprintf("%#x", uint64(hook.PackageKey(u.ImportPath))+uint64(u.sites-1))
}

// mutant returns nil if the options or the scope leave the fault out.
func (p *place) mutant(x fault) *pb.Mutant {
	id := p.id(p.code(x), x.text)
	line, inScope := p.firstInScope(x.from, x.to)
	if !inScope || x.extra && !p.AllVariants || p.Keep != nil && !p.Keep(id) {
		return nil
	}
	start, lineStart := p.offset(x.from), p.offset(p.lines.LineStart(int(line)))
	before := bytes.TrimPrefix(p.Content[lineStart:max(start, lineStart)], []byte(byteOrderMark))
	column := len(before) + 1
	if start < lineStart {
		rest := p.Content[lineStart:]
		column += len(rest) - len(bytes.TrimLeft(rest, " \t"))
	}
	return &pb.Mutant{
		Id: id, Mutator: p.mutator, Function: p.function, Line: line, Column: uint32(column),
		Start: start, End: p.offset(x.to), Replacement: x.text,
	}
}

const byteOrderMark = "\uFEFF"

// code is the text that identifies a fault: what it replaces, or for an operator its short expression too.
func (p *place) code(x fault) string {
	const short = 200 // hashing whole operands would be quadratic in a long chain
	if e, ok := p.node.(*ast.BinaryExpr); ok && e.End()-e.Pos() < 10*short {
		if code := flatten(p.text(e)); len(code) <= short {
			return code
		}
	}
	return flatten(p.between(x.from, x.to))
}

func (p *place) id(code, replacement string) string {
	function := p.function
	if repeatable(function) {
		function += " " + path.Base(p.Path)
	}
	name := strings.Join([]string{p.ImportPath, function, p.mutator, code, flatten(replacement)}, "\x00")
	p.seen[name]++
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", name, p.seen[name]))
	return hex.EncodeToString(sum[:7])
}

// padded keeps a replacement from fusing with its neighbours, as a+-b would when + becomes -.
func (f *file) padded(x fault) string {
	text, before, after := x.text, f.Content[f.offset(x.from)-1], byte('\n')
	if int(f.offset(x.to)) < len(f.Content) {
		after = f.Content[f.offset(x.to)]
	}
	if fuses(before, (text + string(after))[0]) {
		text = " " + text
	}
	if text != "" && fuses(text[len(text)-1], after) {
		text += " "
	}
	return text
}

func fuses(a, b byte) bool {
	operator := func(c byte) bool { return strings.IndexByte("+-*/%&|^<>=!", c) >= 0 }
	word := func(c byte) bool {
		return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return operator(a) && operator(b) || word(a) && word(b)
}
