package please

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/buildtools/build"

	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

// BuildFiles are what a package's file may be called, the preferred name first.
var BuildFiles = []string{"BUILD", "BUILD.plz"}

var (
	testKinds = []string{"go_test", "cgo_test", "mutcone_go_test"}
	// Calls that are known to declare no Go test.
	otherKinds = []string{
		"filegroup", "genrule", "go_binary", "go_library", "mutcone_go_library", "mutcone_test", "package", "proto_library", "subinclude",
	}
)

// TestLabels returns the labels of the Go tests in dir, a slash-separated path below root. It only reads the build
// file, so where that does more than declare plain rules it answers with all of its targets.
func TestLabels(root, dir string) ([]string, error) {
	pkg, ok := buildsystem.OwningPackage(root, path.Join(dir, "any_test.go"), BuildFiles)
	if !ok {
		return nil, fmt.Errorf("no build file covers the tests in %s", dir)
	}
	content, err := os.ReadFile(buildsystem.FirstFile(filepath.Join(root, filepath.FromSlash(pkg)), BuildFiles...))
	if err != nil {
		return nil, err
	}
	labels := testNames(content)
	for i, name := range labels {
		labels[i] = "//" + pkg + ":" + name
	}
	return labels, nil
}

// TestFilter turns a pattern such as ^(TestA|ExampleB)$ into arguments of plz test. Please hands them to a shell
// unquoted, so they are plain names. The go-rules plugin names an example without the word Example.
func TestFilter(pattern string) []string {
	names := strings.Split(strings.Trim(pattern, "^()$"), "|")
	for i, name := range names {
		if names[i] = strings.TrimPrefix(name, "Example"); name == "Example" {
			return nil // Only running all of them runs the one whose name is empty.
		}
	}
	return names
}

func testNames(content []byte) []string {
	all := []string{"all"}
	file, err := build.ParseBuild("BUILD", content)
	if err != nil {
		return all // Please's language is a little larger
	}
	var names []string
	for _, statement := range file.Stmt {
		switch statement := statement.(type) {
		case *build.CommentBlock, *build.LoadStmt, *build.StringExpr:
		case *build.CallExpr:
			switch rule := file.Rule(statement); {
			case slices.Contains(otherKinds, rule.Kind()):
			// A wildcard leaves out tests that are labelled manual. Naming them would not.
			case !slices.Contains(testKinds, rule.Kind()), rule.ExplicitName() == "",
				rule.Attr("tags") != nil, rule.Attr("labels") != nil:
				return all
			default:
				names = append(names, rule.ExplicitName())
			}
		default:
			return all
		}
	}
	if len(names) == 0 {
		return all
	}
	return names
}
