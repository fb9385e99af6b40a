package tests

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// publish fills the templates in .bcr in for a release, as the Publish to BCR workflow does, and returns a registry that holds it.
func (w bazelWorkspace) publish(version string) string {
	registry := &workspace{TB: w, dir: w.TempDir()}
	// An index of its own lets the archive hold work that is not committed.
	checkout := &workspace{TB: w, dir: w.checkout, env: []string{"GIT_INDEX_FILE=" + filepath.Join(w.TempDir(), "index")}}
	checkout.must("git", "add", "-A")
	checkout.must(filepath.Join(w.checkout, ".ci/release-archive"), "v"+version, registry.dir, strings.TrimSpace(checkout.must("git", "write-tree")))

	fill := strings.NewReplacer("{OWNER}", "mutcone", "{REPO}", "mutcone", "{TAG}", "v"+version, "{VERSION}", version)
	var source map[string]string
	var metadata struct{ Repository []string }
	w.check(json.Unmarshal([]byte(fill.Replace(checkout.read(".bcr/source.template.json"))), &source))
	w.check(json.Unmarshal([]byte(checkout.read(".bcr/metadata.template.json")), &metadata))
	// The registry accepts only a release's own files, from the repository that the metadata names.
	name, stable := strings.CutPrefix(source["url"], strings.Replace(metadata.Repository[0], "github:", "https://github.com/", 1)+"/releases/download/v"+version+"/")
	if !stable {
		w.Fatalf("the registry would refuse %s", source["url"])
	}
	sum := sha256.Sum256([]byte(registry.read(name)))
	source["url"], source["integrity"] = "file://"+filepath.Join(registry.dir, name), "sha256-"+base64.StdEncoding.EncodeToString(sum[:])
	text, err := json.Marshal(source)
	w.check(err)
	entry := "modules/rules_mutcone/" + version
	registry.write(entry+"/source.json", string(text))
	registry.write(entry+"/MODULE.bazel", checkout.read("MODULE.bazel"))
	registry.edit(entry+"/MODULE.bazel", `version = ""`, "version = "+strconv.Quote(version))
	return registry.dir
}

// TestOldest takes a release from a registry, into a workspace with the oldest rules_go, Gazelle and Go.
func TestOldest(t *testing.T) {
	w := newBazelWorkspace(t, "7.7.1-oldest", "", uncached)
	module := w.read("MODULE.bazel")
	w.write("MODULE.bazel", module[:strings.Index(module, `bazel_dep(name = "rules_mutcone"`)]+`bazel_dep(name = "rules_mutcone", version = "1.2.3")`)
	w.write(".bazelrc", w.read(".bazelrc")+"common --registry=file://"+w.publish("1.2.3")+"\n")
	w.passesExample("linux-sandbox")
	w.sameAsGo(w.report("bazel"))

	// Here a go_test hands its settings to its dependencies, and does not take them on itself.
	w.writeLimit("tagged", `go_test(name = "test", srcs = ["limit.go", "limit_test.go"], deps = ["//money"], gotags = ["special"])`)
	w.writeLimit("lone", `go_test(name = "test", srcs = ["limit.go", "limit_test.go"], gotags = ["special"])`)
	w.sameAsGo(w.report("bazel", "//tagged:all", "//lone:all", "//money:all"), "./tagged", "./lone", "./money")
	w.expect(w.run(w.program, "run", "@rules_mutcone//:mutcone"), 1, "The mutcone command needs a newer Go SDK")
}
