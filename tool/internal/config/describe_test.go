package config

import (
	"reflect"
	"regexp"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"go.yaml.in/yaml/v3"
)

func fitsSchema(t *testing.T, file string) bool {
	t.Helper()
	var document any
	if err := yaml.Unmarshal([]byte(file), &document); err != nil {
		t.Fatal(err)
	}
	result, err := gojsonschema.Validate(gojsonschema.NewGoLoader(Schema()), gojsonschema.NewGoLoader(document))
	if err != nil {
		t.Fatal(err)
	}
	return result.Valid()
}

func TestTemplate(t *testing.T) {
	defaults, _ := Parse(nil)
	if c, err := Parse([]byte(Template())); err != nil || !reflect.DeepEqual(c, defaults) || !fitsSchema(t, Template()) {
		t.Fatalf("as written, it must be valid and change nothing: %+v, %v", c, err)
	}
	on := regexp.MustCompile(`# ([a-z_]+: )`).ReplaceAllString(Template(), "$1")
	c, err := Parse([]byte(on))
	if err != nil || !fitsSchema(t, on) {
		t.Fatalf("%v in\n%s", err, on)
	}
	for _, s := range settings() {
		if s.example != "" && !c.FromFile(s.key) {
			t.Errorf("%s is not turned on", s.key)
		}
	}
}

func TestSchemaRefuses(t *testing.T) {
	for _, file := range []string{"run: {dif: a}", "threshold: {diff: {total: 101}}", "format: pdf", "edges: [{form: a}]"} {
		if fitsSchema(t, file) {
			t.Errorf("%s fits the schema", file)
		}
	}
}
