package gocmd

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSplitFlags(t *testing.T) {
	// A semicolon parts the items, and the arguments.
	for items, want := range map[string]string{
		`-timeout 30s`:                         `-timeout;30s`,
		` -short  -timeout 30s` + "\r\n":       `-short;-timeout;30s`,
		`-count=1 -race`:                       `-count=1;-race`,
		`go test -short ./... -tags e2e`:       `-short;-tags;e2e`,
		`-tags=a b -race`:                      `-tags=a b;-race`,
		`-run=A B`:                             `-run=A B`,
		`-run 'A|B' -skip="C D"`:               `-run;A|B;-skip=C D`,
		`-run=it's`:                            `-run=it's`,
		`-ldflags=-X a=b`:                      `-ldflags=-X a=b`,
		`-ldflags=-X 'a=b c' -v`:               `-ldflags=-X 'a=b c' -v`,
		`-ldflags -s -w -count=1`:              `-ldflags;-s -w;-count=1`,
		`-ldflags="-s -w" -race`:               `-ldflags=-s -w;-race`,
		`-ldflags;-X a=b -short;-short`:        `-ldflags;-X a=b -short;-short`,
		`-gcflags=all=-N -l`:                   `-gcflags=all=-N -l`,
		`-name=Jo Doe`:                         `-name=Jo Doe`,
		`-name;Jo Doe`:                         `-name;Jo Doe`,
		`-name "Jo Doe" -short`:                `-name;Jo Doe;-short`,
		`-short -args -run x;-timeout 1; -a b`: `-short;-args;-run;x;-timeout 1; -a b`,
	} {
		got := SplitFlags(strings.Split(items, ";"))
		if strings.Join(got, ";") != want {
			t.Errorf("%s gives %q, want %s", items, got, want)
		}
	}
}

func TestValuesComeFromGOFLAGSAndThenTheCommandLine(t *testing.T) {
	f, err := ParseFlags("-p=2 -timeout=1m -tags=old -run=A", []string{"-tags a,b -race", "--test.run", "B", "-skip=C", "-own"})
	if err != nil || f.Packages != 2 || f.Timeout != time.Minute || f.Run != "B" || f.Skip != "C" || !slices.Equal(f.Tags, []string{"a", "b", "race"}) {
		t.Errorf("got %+v, %v", f, err)
	}
	if want := []string{"-test.timeout=1m", "-test.run=A", "-test.run=B", "-test.skip=C", "-own"}; !slices.Equal(f.Binary, want) {
		t.Errorf("the binary gets %q, want %q", f.Binary, want)
	}
	for flag, want := range map[string]time.Duration{"-short": 10 * time.Minute, "-timeout=0": 0} {
		if f, _ := ParseFlags("", []string{flag}); f.Timeout != want {
			t.Errorf("%s gives a timeout of %v, want %v", flag, f.Timeout, want)
		}
	}
}

func TestGOFLAGSLosesCoverage(t *testing.T) {
	for given, want := range map[string]string{
		"":                                      "",
		"-cover":                                "-cover=false",
		"-coverprofile=c.out '-ldflags=-s -w'":  "'-ldflags=-s -w'",
		"-mod=mod -covermode=set -coverpkg=all": "-mod=mod",
	} {
		if f, err := ParseFlags(given, nil); err != nil || f.GOFLAGS != want {
			t.Errorf("%q gives %q, %v; want %q", given, f.GOFLAGS, err, want)
		}
	}
}

func TestBadFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"-timeout 30": "a duration", "-p=0": "1 or more", "-run": "needs a value", "-exec=sudo": "leave it out",
	} {
		if _, err := ParseFlags("", []string{flag}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want an error with %q", flag, err, want)
		}
	}
	if _, err := ReadFlags("", []string{"-bench", "."}); err != nil {
		t.Errorf("a plain go test takes -bench, but got %v", err)
	}
}
