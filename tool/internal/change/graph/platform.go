package graph

import (
	"fmt"
	"go/build"
	"io"
	"path"
	"slices"
	"strings"
)

// builds reports whether some build for a platform includes the file. A nil platform stands for all of them.
func (f *file) builds(platform *build.Context) bool {
	constraint := f.outline.GetConstraint()
	if constraint == "ignore" {
		return false
	}
	if platform == nil {
		return true
	}
	if strings.Contains(constraint, ".") || strings.Contains(constraint, "boringcrypto") {
		constraint = "" // as go1.24, goexperiment.x and amd64.v3 do, it depends on the toolchain that will build it
	}
	for _, mode := range [][]string{{}, {"cgo"}, {"race"}, {"cgo", "race"}} {
		if matches(build.Context{GOOS: platform.GOOS, GOARCH: platform.GOARCH, BuildTags: slices.Concat(platform.BuildTags, mode)}, f.Path, constraint) {
			return true
		}
	}
	return false
}

func matches(platform build.Context, name, constraint string) bool {
	header := "package p\n"
	if constraint != "" {
		header = "//go:build " + constraint + "\n\n" + header
	}
	platform.Compiler = "gc"
	platform.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(header)), nil }
	ok, err := platform.MatchFile("", path.Base(name))
	return ok || err != nil
}

// suffix returns the end of the file's name if that ties it to a platform, as in x_linux_arm.go.
func (f *file) suffix() string {
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(path.Base(f.Path), ".go"), "_test"), "_")[1:]
	if len(parts) == 0 || matches(build.Context{GOOS: "none", GOARCH: "none"}, f.Path, "") {
		return ""
	}
	return strings.Join(parts[max(len(parts)-2, 0):], "_")
}

// conditional reports whether some builds leave the file out.
func (f *file) conditional() bool { return f.outline.GetConstraint() != "" || f.suffix() != "" }

// Platform describes the builds for GOOS/GOARCH with some tags.
func Platform(pair string, tags []string) (*build.Context, error) {
	goos, goarch, _ := strings.Cut(pair, "/")
	for _, name := range []string{goos, goarch} {
		// A misspelt name would leave out every platform's files, and their tests with them.
		if matches(build.Context{GOOS: "none", GOARCH: "none"}, "x_"+name+".go", "") {
			return nil, fmt.Errorf("%q is not a platform such as linux/amd64; `go tool dist list` names them", pair)
		}
	}
	return &build.Context{GOOS: goos, GOARCH: goarch, BuildTags: tags}, nil
}
