package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"

	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/needs"
	"github.com/mutcone/mutcone/tool/internal/report/registry/registrytest"
)

func readFromCheckout(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// runArchive runs a script that is put together from other files of the checkout.
func runArchive(t *testing.T, archive *txtar.Archive) {
	t.Helper()
	params := scriptParams(t)
	params.UpdateScripts, params.Files = false, []string{filepath.Join(t.TempDir(), "script.txtar")}
	if err := os.WriteFile(params.Files[0], txtar.Format(archive), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, params)
}

// TestWalkThrough runs the page's sh blocks in one shell. Together they must print its text blocks.
func TestWalkThrough(t *testing.T) {
	t.Parallel()
	if os.Getenv("TEST_SRCDIR") != "" {
		t.Skip("it installs from the checkout, which Bazel does not give a test")
	}
	needs.Program(t, "bash")
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(readFromCheckout(t, "docs/pull-requests.md"), -1) {
		blocks[block[1]] += block[2]
	}
	runArchive(t, &txtar.Archive{
		Comment: []byte(`env GOBIN=$WORK/bin PATH=$WORK/bin${:}$PATH
			cd $CHECKOUT
			exec bash -o pipefail -c 'bash -e "$WORK/page.sh" 2>&1 | grep -Ev "^(Building and|[0-9/]+ mutants:)"' # A slow machine adds progress lines.
			cmp stdout $WORK/want
			exists $WORK/bin/mutcone$exe`),
		Files: []txtar.File{{Name: "page.sh", Data: []byte(blocks["sh"])}, {Name: "want", Data: []byte(blocks["text"])}},
	})
}

func TestEveryRunSettingIsDocumented(t *testing.T) {
	page := readFromCheckout(t, "docs/configuration.md")
	defaults, err := config.Parse(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range defaults.Values() {
		if strings.HasPrefix(value.Key, "run.") && !strings.Contains(page, "`"+value.Key+"`") {
			t.Errorf("docs/configuration.md lacks %s", value.Key)
		}
	}
}

// lastScript returns the last shell script in a CI file, which is the one that runs mutcone.
func lastScript(node *yaml.Node) (script string) {
	if node.Style == yaml.LiteralStyle {
		return node.Value
	}
	for _, child := range slices.Backward(node.Content) {
		if script = lastScript(child); script != "" {
			break
		}
	}
	return script
}

// TestCIExamples runs each set-up's own script, on main and then on a pull request, against a real registry.
func TestCIExamples(t *testing.T) {
	t.Parallel()
	needs.Program(t, "bash")
	host, login := registrytest.Start(t)
	archive, err := txtar.ParseFile("testdata/ci_examples.txtar")
	if err != nil {
		t.Fatal(err)
	}
	archive.Comment = append([]byte("env REGISTRY="+host+" LOGIN='"+login+"'\n"), archive.Comment...)
	for name, path := range map[string]string{
		"github.sh": "github/action/action.yml", "gitlab.sh": "gitlab/gitlab-ci.yml", "cloudbuild.sh": "cloudbuild/cloudbuild.yaml",
	} {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(readFromCheckout(t, "examples/ci/"+path)), &document); err != nil {
			t.Fatal(err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(lastScript(&document))})
	}
	runArchive(t, archive)
}

// TestActionlint makes the workflow use the action from a folder, so that actionlint reads that too.
func TestActionlint(t *testing.T) {
	t.Parallel()
	needs.Program(t, "actionlint")
	workflow := strings.ReplaceAll(readFromCheckout(t, "examples/ci/github/mutcone.yml"), "mutcone/mutcone/examples/ci/github/action@main", "./action")
	runArchive(t, &txtar.Archive{Comment: []byte("commit\nexec actionlint\n"), Files: []txtar.File{
		{Name: ".github/workflows/mutcone.yml", Data: []byte(workflow)},
		{Name: "action/action.yml", Data: []byte(readFromCheckout(t, "examples/ci/github/action/action.yml"))},
	}})
}
