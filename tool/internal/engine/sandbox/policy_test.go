//go:build unix

package sandbox

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
)

// imagine returns the policy of a box whose folders need not exist.
func imagine(s *Sandbox, name string, needs Needs) *policy {
	b := &Box{Sandbox: s, private: []string{"/run/" + name, "/tmp/" + name}}
	b.home.dir, b.tree.top = "/run/"+name+"/home", "/run/"+name+"/tree"
	return &policy{box: b, needs: needs, void: make(chan struct{}), changed: map[string]bool{}}
}

func imaginarySandbox() *Sandbox {
	return &Sandbox{
		Config:     Config{Settings: Settings{Writable: []string{"/var/cache/app"}}, Caches: []string{"/src/repo/.cache"}},
		repository: []string{"/src/repo", "/src/main/.git"}, sharedTemps: []string{"/tmp"},
		services: func() services { return services{[]uint16{40001}, 40000, 50000} },
	}
}

func TestChanges(t *testing.T) {
	refused := func(path string, checkout bool) Trace { return Trace{Refused: []Refusal{{"change", path, checkout}}} }
	for _, c := range []struct {
		path           string
		exists, byTest bool
		needs          Needs
		allowed        bool
		trace          Trace
	}{
		{path: "/tmp/a/x", allowed: true},
		{path: "/tmp/a", exists: true},
		{path: "/dev/null", exists: true, allowed: true},
		{path: "/var/cache/app/x", allowed: true},
		{path: "/var/cache/apple", trace: refused("/var/cache/apple", false)},
		{path: "/src/repo/.cache/x", allowed: true},
		{path: "/src/repo/.cache/x", byTest: true, trace: refused("/src/repo/.cache/x", false)},
		{path: "/src/repo/a.go", trace: Trace{Void: true, Wants: Needs{Copy: true}}},
		{path: "/src/main/.git/index.lock", trace: Trace{Void: true, Wants: Needs{Copy: true}}},
		{path: "/src/repo/a.go", needs: Needs{Copy: true}, trace: refused("/src/repo/a.go", true)},
		{path: "/src/repository", trace: refused("/src/repository", false)},
		{path: "/tmp/new", trace: Trace{Void: true, Wants: Needs{SharedTemp: true}}},
		{path: "/tmp/new", needs: Needs{SharedTemp: true}, allowed: true},
		{path: "/tmp/old", exists: true, needs: Needs{SharedTemp: true}, trace: refused("/tmp/old", false)},
		{path: "/tmp/old/new", needs: Needs{SharedTemp: true}, trace: refused("/tmp/old/new", false)},
		{path: "/tmp", exists: true, needs: Needs{SharedTemp: true}, trace: refused("/tmp", false)},
		{path: "/etc/locked"}, // its mode forbids it anyway
	} {
		p := imagine(imaginarySandbox(), "a", c.needs)
		allowed := p.mayChange(change{c.path, c.exists, c.exists, func() bool { return !c.byTest }, func() bool { return c.path != "/etc/locked" }})
		if allowed != c.allowed || !reflect.DeepEqual(p.trace, c.trace) {
			t.Errorf("%+v: allowed %v, %+v", c, allowed, p.trace)
		}
	}
}

func at(address string) endpoint {
	if strings.ContainsAny(address[:1], "/@") {
		return endpoint{path: address}
	}
	return endpoint{ip: netip.MustParseAddrPort(address)}
}

func TestOneBoxAtATimeHasAPortOrAName(t *testing.T) {
	file := func(path string) func(*policy) bool {
		return func(p *policy) bool { return p.mayChange(change{path: path}) }
	}
	bind := func(address string) func(*policy) bool { return func(p *policy) bool { return p.mayBind(at(address)) } }
	for claim, uses := range map[string][2]func(*policy) bool{
		"port 80":   {bind("127.0.0.1:80"), bind("[::]:80")},
		"port 81":   {bind("127.0.0.1:81"), func(p *policy) bool { return p.mayReach(at("127.0.0.1:81"), true) }},
		"@name":     {bind("@name"), bind("@name")},
		"/tmp/lock": {file("/tmp/lock"), file("/tmp/lock/inside")},
	} {
		s := imaginarySandbox()
		a, b := imagine(s, "a", Needs{SharedTemp: true}), imagine(s, "b", Needs{SharedTemp: true})
		if !uses[0](a) || !uses[1](a) || uses[1](b) || !b.trace.Void || !reflect.DeepEqual(b.trace.Wants.Claims, []string{claim}) {
			t.Errorf("%s: %+v", claim, b.trace)
		}
		if a.box.Release(); !uses[0](b) || !bind("127.0.0.1:0")(a) || !bind("127.0.0.1:0")(b) {
			t.Errorf("%s is not free after a release", claim)
		}
	}
}

func TestReaching(t *testing.T) {
	for _, c := range []struct {
		address, setting string
		needs            Needs
		bound            bool
		allowed, service bool
	}{
		{address: "127.0.0.1:5432", allowed: true, service: true},
		{address: "[::1]:45000", allowed: true, service: true},
		{address: "0.0.0.0:45000", bound: true, allowed: true},
		{address: "127.0.0.1:40001", bound: true, allowed: true, service: true},
		{address: "127.0.0.1:5432", bound: true, allowed: true, service: true},
		{address: "/tmp/a/socket", allowed: true},
		{address: "/run/nscd/socket", allowed: true},
		{address: "/run/docker.sock", service: true},
		{address: "/run/docker.sock", setting: "/run/docker.sock", allowed: true, service: true},
		{address: "192.0.2.7:443", service: true},
		{address: "192.0.2.7:443", needs: Needs{Unmutated: true}, allowed: true, service: true},
		{address: "192.0.2.7:443", needs: Needs{Endpoints: []string{"port 443"}}, allowed: true, service: true},
		{address: "192.0.2.7:443", needs: Needs{Endpoints: []string{"port 53"}}, service: true},
		{address: "192.0.2.7:443", setting: "all", allowed: true, service: true},
		{address: "192.0.2.7:443", setting: "false", service: true},
		{address: "192.0.2.7:443", setting: "192.0.2.7", allowed: true, service: true},
		{address: "192.0.2.7:443", setting: "192.0.2.0/24:443", allowed: true, service: true},
		{address: "192.0.2.7:443", setting: "192.0.2.7:80", service: true},
		{address: "192.0.2.7:443", setting: "192.0.2.8", service: true},
		{address: "[2001:db8::1]:443", setting: "[2001:db8::1]:443", allowed: true, service: true},
		{address: "[2001:db8::1]:443", setting: "2001:db8::/32", allowed: true, service: true},
	} {
		s := imaginarySandbox()
		var err error
		if s.network, err = parseNetwork(t.Context(), []string{c.setting}); err != nil {
			t.Fatal(err)
		}
		p := imagine(s, "a", c.needs)
		p.bound = c.bound
		if allowed := p.mayReach(at(c.address), true); allowed != c.allowed || p.trace.Service != c.service || allowed != (p.trace.Refused == nil) {
			t.Errorf("%+v: allowed %v, %+v", c, allowed, p.trace)
		}
	}
	for _, wrong := range []string{"192.0.2.0/33", "192.0.2.7:http", "192.0.2.7:70000"} {
		if _, err := parseNetwork(t.Context(), []string{wrong}); err == nil || !strings.Contains(err.Error(), wrong) {
			t.Errorf("%s: %v", wrong, err)
		}
	}
}

func TestGap(t *testing.T) {
	for kernel, want := range map[Kernel]string{
		{Monitor: true}: "",
		{Landlock: 6}:   "it could change the modes and times of files outside its private folders or reach the network.",
		{Landlock: 2}:   "private folders, signal other processes or reach the network.",
		{Landlock: 1}:   "it could change files outside its private folders, signal other processes or reach the network.",
	} {
		if got := kernel.Gap(); !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("%+v: %s", kernel, got)
		}
	}
}
