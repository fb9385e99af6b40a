package mutate

import (
	"cmp"
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"
	"sync"
)

// ignoreReason says why a fault is not worth running, or returns "".
func (p *place) ignoreReason(x fault) string {
	if p.generated {
		return "generated"
	}
	for _, d := range p.directives {
		if d.covers(p.line(x.from), p.mutator) || d.covers(p.line(p.node.Pos()), p.mutator) {
			return d.reason
		}
	}
	if x.equivalent {
		return "equivalent"
	}
	return cmp.Or(x.noise, p.noise())
}

const (
	logging      = "logging"
	capacityHint = "capacity hint"
)

// A noiseRule matches calls by "importpath.Func" or "importpath.Type.Method".
type noiseRule struct {
	reason string
	calls  *regexp.Regexp
	needed *regexp.Regexp // of those, the calls whose removal matters though their arguments do not
}

var noiseRules = sync.OnceValue(func() []noiseRule {
	re := regexp.MustCompile
	const (
		loggers = `log|log/slog|go\.uber\.org/zap|github\.com/(sirupsen/logrus|rs/zerolog(/log)?|golang/glog|go-logr/logr|go-kit/log(/level)?|hashicorp/go-hclog)|k8s\.io/klog(/v2)?`
		writes  = `Print|Log|Trace|Debug|Info|Warn|Error|Fatal|Panic|DPanic|Exit|Msg|Send|With|V$|Str|Int|Uint|Float|Bool|Dur|Time|Any|Err$`
	)
	return []noiseRule{
		{logging, re(`^(` + loggers + `)\.(\w+\.)?(` + writes + `)\w*$`), re(`\.(Fatal|Panic|DPanic|Exit)\w*$`)},
		{"metrics", re(`^(expvar|github\.com/prometheus/client_golang/prometheus(/promauto)?|go\.opentelemetry\.io/otel/metric|go\.opencensus\.io/stats)\.[\w.]+$`), nil},
		{"tracing", re(`^(runtime/trace|golang\.org/x/net/trace|go\.opentelemetry\.io/otel/(trace|attribute)|go\.opencensus\.io/trace|github\.com/opentracing/opentracing-go)\.[\w.]+$`), nil},
		{"flag definition", re(`^(flag|github\.com/spf13/pflag)\.(FlagSet\.)?(Bool|Int|Uint|Float|String|Duration|Count|IP|Bytes|Text)\w*$`), nil},
		{"sleep or timeout", re(`^(time\.(Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|(Timer|Ticker)\.Reset)|context\.WithTimeout(Cause)?)$`), re(`\.(AfterFunc|Reset|WithTimeout\w*)$`)},
		{"object pool", re(`^sync\.Pool\.Put$`), nil},
		{capacityHint, re(`^(strings\.Builder\.Grow|bytes\.Buffer\.Grow|slices\.Grow|bufio\.New(Reader|Writer)Size)$`), nil},
	}
})

// noise says what kind of noise the node is part of, or returns "".
func (p *place) noise() string {
	if s, ok := p.node.(ast.Stmt); ok {
		if body := clauseBody(s); body != nil {
			return p.noisyStatements(body)
		}
		return p.noisyStatements([]ast.Stmt{s})
	}
	for q := p; ; q = q.up() {
		switch n := q.parent().(type) {
		case *ast.CallExpr:
			if p.isCapacity(n, q.node) {
				return capacityHint
			}
			if reason, _ := p.noisyCall(n); reason != "" || p.callee(n) != nil && !p.onlyComputes(n) {
				return reason
			}
		case *ast.CompositeLit:
			if p.isTable(n) {
				return "data table"
			}
		case *ast.IfStmt:
			if n.Else != nil || p.mayWrite(n.Cond) {
				return ""
			}
			return p.noisyStatements(n.Body.List)
		case *ast.AssignStmt, *ast.ValueSpec:
			if p.sizes[p.target(n)] {
				return capacityHint
			}
			return ""
		case ast.Expr:
		default:
			return ""
		}
	}
}

// noisyStatements returns a reason if all that the statements do is noise.
func (f *file) noisyStatements(list []ast.Stmt) (reason string) {
	for _, s := range list {
		if f.sizes[f.target(s)] && !f.mayWrite(s) {
			reason = capacityHint
			continue
		}
		var call *ast.CallExpr
		switch s := s.(type) {
		case *ast.ExprStmt:
			call, _ = s.X.(*ast.CallExpr)
		case *ast.DeferStmt:
			call = s.Call
		}
		if call == nil || f.calls(call, f.doesRealWork) {
			return ""
		}
		if reason, _ = f.noisyCall(call); reason == "" {
			return ""
		}
	}
	return reason
}

// doesRealWork takes a method without arguments or an error for a getter.
func (f *file) doesRealWork(call *ast.CallExpr) bool {
	if reason, needed := f.noisyCall(call); reason != "" {
		return needed
	}
	fn, ok := f.callee(call).(*types.Func)
	getter := ok && fn.Signature().Recv() != nil && len(call.Args) == 0 && f.basicInfo(call) != 0
	return !getter && !f.onlyComputes(call)
}

func (f *file) noisyCall(call *ast.CallExpr) (reason string, needed bool) {
	name := f.calleeName(call)
	if name == "" {
		return "", false
	}
	if slices.ContainsFunc(f.IgnoreCalls, func(glob string) bool { ok, _ := path.Match(glob, name); return ok }) {
		return "ignored call", false
	}
	if fn := f.callee(call); fn.Pkg() == f.pkg { // to a logging library, logging is the job
		if f.isLoggingWrapper(fn) {
			return logging, false
		}
		return "", false
	}
	rule, ok := f.ruleFor[name]
	if !ok {
		if i := slices.IndexFunc(noiseRules(), func(r noiseRule) bool { return r.calls.MatchString(name) }); i >= 0 {
			rule = noiseRules()[i]
		}
		f.ruleFor[name] = rule
	}
	return rule.reason, rule.needed != nil && rule.needed.MatchString(name)
}

// calleeName returns "importpath.Func" or "importpath.Type.Method", or "".
func (f *file) calleeName(call *ast.CallExpr) string {
	fn, ok := f.callee(call).(*types.Func)
	if !ok || fn.Pkg() == nil {
		return ""
	}
	name := fn.Pkg().Path() + "."
	if recv := fn.Signature().Recv(); recv != nil {
		t := types.Unalias(recv.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok {
			name += named.Obj().Name() + "."
		}
	}
	return name + fn.Name()
}

// isCapacity reports whether arg sizes a map or gives a slice's capacity. A channel's size changes behaviour.
func (f *file) isCapacity(call *ast.CallExpr, arg ast.Node) bool {
	if f.builtin(call) != "make" || arg != call.Args[len(call.Args)-1] || f.info.TypeOf(call) == nil {
		return false
	}
	_, isMap := f.info.TypeOf(call).Underlying().(*types.Map)
	return isMap || len(call.Args) == 3
}

// isTable reports whether a literal is a long run of constants, such as a checksum or character table.
func (f *file) isTable(lit *ast.CompositeLit) bool {
	const long = 64
	return len(lit.Elts) > long && !slices.ContainsFunc(lit.Elts[:long], func(e ast.Expr) bool {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			e = pair.Value
		}
		return f.info.Types[e].Value == nil
	})
}
