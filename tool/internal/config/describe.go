package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Value is a setting in force.
type Value struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Origin string `json:"origin"` // "default", the file, a variable or a flag
}

// Values lists every setting.
func (c *Config) Values() []Value {
	var values []Value
	for _, s := range settings() {
		field := reflect.ValueOf(c).Elem().FieldByIndex(s.index)
		if s.isList() && field.IsNil() {
			field = reflect.MakeSlice(s.typ, 0, 0)
		}
		values = append(values, Value{s.key, field.Interface(), c.origins[s.key]})
	}
	return values
}

// FromFile reports whether mutcone.yaml gave a setting its value.
func (c *Config) FromFile(key string) bool { return c.origins[key] == FileName }

// Template is a configuration file that changes nothing, with each setting that has an example ready to turn on.
func Template() string {
	var b strings.Builder
	b.WriteString("# Settings of mutcone. A flag or a MUTCONE_* variable overrules them; 'mutcone config show' lists them all.\n")
	var open []string
	for _, s := range settings() {
		example := cmp.Or(s.example, s.initial)
		if example == "" {
			continue
		}
		sections := strings.Split(s.key, ".")
		sections, name := sections[:len(sections)-1], sections[len(sections)-1]
		b.WriteString("\n")
		for depth, section := range sections {
			if depth >= len(open) || !slices.Equal(open[:depth+1], sections[:depth+1]) {
				fmt.Fprintf(&b, "%s%s:\n", strings.Repeat("  ", depth), section)
			}
		}
		open = sections
		fmt.Fprintf(&b, "%s# %s%s.\n%[1]s# %[4]s: %s\n", strings.Repeat("  ", len(open)), strings.ToUpper(s.help[:1]), s.usage()[1:], name, example)
	}
	return b.String()
}

// Schema is the JSON Schema of the file, for editors.
func Schema() map[string]any {
	schema := schemaOf(setting{typ: reflect.TypeFor[Config]()})
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = FileName
	return schema
}

func schemaOf(s setting) map[string]any {
	schema := map[string]any{}
	switch s.typ.Kind() {
	case reflect.Pointer:
		s.typ = s.typ.Elem()
		return schemaOf(s)
	case reflect.Struct:
		return sectionSchema(fieldsOf(setting{typ: s.typ}), "")
	case reflect.Slice:
		schema["type"], schema["items"] = []string{"array", "string"}, schemaOf(setting{typ: s.typ.Elem()})
		if s.fileOnly() {
			schema["type"] = "array"
		}
	case reflect.Bool:
		schema["type"] = "boolean"
	case reflect.Int:
		schema["type"], schema["minimum"] = "integer", 0
	case reflect.Float64:
		schema["type"], schema["minimum"], schema["maximum"] = "number", 0, 100
	default:
		schema["type"] = "string"
	}
	if s.help != "" {
		schema["description"] = s.help
	}
	if s.oneOf != nil {
		schema["enum"] = s.oneOf
	}
	if s.initial != "" && s.typ.Kind() == reflect.String {
		schema["default"] = s.initial
	}
	return schema
}

func sectionSchema(all []setting, prefix string) map[string]any {
	properties := map[string]any{}
	for _, s := range all {
		rest, ok := strings.CutPrefix(s.key, prefix)
		if !ok {
			continue
		}
		if name, _, nested := strings.Cut(rest, "."); !nested {
			properties[name] = schemaOf(s)
		} else if properties[name] == nil {
			properties[name] = sectionSchema(all, prefix+name+".")
		}
	}
	return map[string]any{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}
