package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// FileName is the configuration file, at the repository root.
const FileName = "mutcone.yaml"

const maxFileSize = 1 << 20

// layer is one source of settings.
type layer struct {
	values map[string]any
	origin func(setting) string
}

// Load reads the settings for the repository at root. The flags are those that Bind made.
func Load(root string, environ []string, flags *pflag.FlagSet) (*Config, error) {
	data, err := readFile(root)
	if err != nil {
		return nil, err
	}
	file, err := fileLayer(data)
	if err != nil {
		return nil, err
	}
	env, err := envLayer(environ)
	if err != nil {
		return nil, err
	}
	return resolve(file, env, flagLayer(flags))
}

// Parse reads the text of a configuration file alone, as a git snapshot holds it.
func Parse(data []byte) (*Config, error) {
	file, err := fileLayer(data)
	if err != nil {
		return nil, err
	}
	return resolve(file)
}

// resolve decodes every layer, the overruled ones too, so that a wrong value shows wherever it stands.
func resolve(layers ...layer) (*Config, error) {
	defaults := layer{map[string]any{}, func(setting) string { return "default" }}
	var known []string
	for _, s := range settings() {
		defaults.values[s.key] = s.initial
		known = append(known, s.key)
	}
	c := &Config{origins: map[string]string{}}
	for _, l := range slices.Concat([]layer{defaults}, layers) {
		k := koanf.New(".")
		if err := k.Load(confmap.Provider(l.values, "."), nil); err != nil {
			return nil, err
		}
		for _, key := range k.Keys() {
			i := slices.IndexFunc(settings(), func(s setting) bool { return s.within(key) })
			if i < 0 {
				return nil, fmt.Errorf("%s: %w", FileName, unknownKey(key, known))
			}
			s, value := settings()[i], k.Get(key)
			if s.key != key {
				if empty, ok := value.(map[string]any); value == nil || ok && len(empty) == 0 {
					continue
				}
				return nil, fmt.Errorf("%s: %q is a section, not a setting; did you mean %q?", FileName, key, s.key)
			}
			c.origins[key] = l.origin(s)
			if err := s.decode(value, c); err != nil {
				return nil, fmt.Errorf("%s: %w", c.Name(key), err)
			}
		}
	}
	return c, nil
}

// Name is how the user wrote a setting, for a message about its value.
func (c *Config) Name(key string) string {
	if c.FromFile(key) {
		return FileName + ": " + key
	}
	return c.origins[key]
}

// Path makes a setting's path absolute. The file and the defaults start from the root; what is typed, from dir.
func (c *Config) Path(key, value, root, dir string) string {
	switch origin := c.origins[key]; {
	case value == "" || filepath.IsAbs(value):
		return value
	case origin == FileName || origin == "default":
		return filepath.Join(root, value)
	default:
		return filepath.Join(dir, value)
	}
}

func readFile(root string) ([]byte, error) {
	file, err := os.Open(filepath.Join(root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		// Passing over it would turn its gates off in silence.
		if _, err := os.Stat(filepath.Join(root, "mutcone.yml")); err == nil {
			return nil, errors.New("mutcone.yml is not read: rename it to " + FileName)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

func fileLayer(data []byte) (layer, error) {
	l := layer{origin: func(setting) string { return FileName }}
	if len(data) > maxFileSize {
		return l, errors.New(FileName + " is larger than the limit of 1 MiB")
	}
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return l, nil
	}
	if err == nil {
		keepText(&document)
		err = document.Decode(&l.values)
	}
	if err != nil {
		hint := ""
		if bytes.Contains(data, []byte("\n\t")) || bytes.Contains(data, []byte("\u00a0")) {
			hint = "; YAML wants plain spaces, and the file has tabs or no-break spaces"
		}
		return l, fmt.Errorf("%s: %s%s", FileName, strings.TrimPrefix(err.Error(), "yaml: "), hint)
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return l, errors.New(FileName + " holds more than one document: remove the --- between them")
	}
	return l, nil
}

// keepText stops YAML from guessing types: the commit 0123456 is not an octal number.
func keepText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepText(child)
	}
}

func envLayer(environ []string) (layer, error) {
	l := layer{map[string]any{}, setting.env}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, envPrefix) {
			continue
		}
		i := slices.IndexFunc(settings(), func(s setting) bool { return s.env() == name })
		if i < 0 {
			if err := checkUnknownVariable(name); err != nil {
				return l, err
			}
			continue
		}
		// CI templates export what is unset as empty, which must not turn a gate off.
		if s := settings()[i]; value != "" || !s.within("threshold") {
			l.values[s.key] = value
		}
	}
	return l, nil
}

// checkUnknownVariable refuses what looks like a setting, and lets the likes of MUTCONE_VERSION be.
func checkUnknownVariable(name string) error {
	var known []string
	inSection := false
	for _, s := range settings() {
		known = append(known, s.env())
		section, _, nested := strings.Cut(s.key, ".")
		inSection = inSection || nested && strings.HasPrefix(name+"_", envPrefix+strings.ToUpper(section)+"_")
	}
	if near := nearest(name, known); inSection || levenshtein.ComputeDistance(name, near) <= 2 {
		return fmt.Errorf("unknown variable %s; did you mean %s?", name, near)
	}
	return nil
}

func flagLayer(flags *pflag.FlagSet) layer {
	l := layer{map[string]any{}, func(s setting) string { return "--" + s.flag }}
	flags.Visit(func(flag *pflag.Flag) {
		if v, ok := flag.Value.(*flagValue); ok {
			l.values[v.setting.key] = v.value()
		}
	})
	return l
}
