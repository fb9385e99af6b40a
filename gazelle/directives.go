package gazelle

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/rule"
)

// settings are what the directives of a folder and of those above it say.
type settings struct {
	off        bool
	attributes map[string]any
}

// attributeNames are those of mutcone_test that a directive sets, as in "# gazelle:mutcone_threshold_total 80".
func attributeNames() []string {
	names := []string{"accepted"}
	for _, gate := range []string{"average", "covered", "file", "max_survivors", "total"} {
		names = append(names, "threshold_"+gate, "threshold_diff_"+gate)
	}
	return names
}

func settingsOf(c *config.Config) settings {
	s, _ := c.Exts[languageName].(settings)
	return s
}

func (*extension) KnownDirectives() []string {
	known := []string{languageName}
	for _, name := range attributeNames() {
		known = append(known, languageName+"_"+name)
	}
	return known
}

func (*extension) Configure(c *config.Config, _ string, file *rule.File) {
	if file == nil {
		return
	}
	s := settings{off: settingsOf(c).off, attributes: map[string]any{}}
	maps.Copy(s.attributes, settingsOf(c).attributes)
	for _, d := range file.Directives {
		// Going on would write gates without the threshold that was meant.
		if err := s.apply(d.Key, d.Value); err != nil {
			log.Fatalf("%s: # gazelle:%s %s: %v", file.Path, d.Key, d.Value, err)
		}
	}
	c.Exts[languageName] = s
}

func (s *settings) apply(key, value string) (err error) {
	switch name, ours := strings.CutPrefix(key, languageName+"_"); {
	case key == languageName && value != "on" && value != "off":
		return errors.New("write on or off")
	case key == languageName:
		s.off = value == "off"
	case !ours:
	case !slices.Contains(attributeNames(), name):
		return fmt.Errorf("there is no such directive; after mutcone_ write one of %s", strings.Join(attributeNames(), ", "))
	case value == "":
		delete(s.attributes, name)
	case name == "accepted" && !strings.HasPrefix(value, "//"):
		return errors.New("write a label that holds in every folder, such as //:mutcone.accepted")
	case name == "accepted":
		s.attributes[name] = value
	default:
		s.attributes[name], err = parseThreshold(name, value)
	}
	return err
}

func parseThreshold(name, text string) (any, error) {
	value, err := strconv.ParseFloat(text, 64)
	whole := value == math.Trunc(value)
	switch isCount := strings.HasSuffix(name, "max_survivors"); {
	case isCount && (err != nil || !whole || value < 0 || value > math.MaxInt32):
		return nil, errors.New("write a count, such as 0")
	case !isCount && (err != nil || !(value >= 0 && value <= 100)):
		return nil, errors.New("write a percentage from 0 to 100, such as 80")
	case whole:
		return int(value), nil
	}
	return value, nil
}
