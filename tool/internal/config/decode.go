package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-viper/mapstructure/v2"
)

// decode stores a value, which is text or lists and maps of text, in the setting's field.
func (s setting) decode(value any, c *Config) error {
	field := reflect.ValueOf(c).Elem().FieldByIndex(s.index)
	field.SetZero()
	if value == "" || value == nil {
		// Empty turns a setting off, where it can be off.
		if s.initial == "" {
			return nil
		}
		value = s.initial
	}
	if err := s.checkShape(value); err != nil {
		return err
	}
	// Flags have commas of their own, as in -tags=a,b. The go command's side splits them.
	if text, ok := value.(string); ok && s.key == "run.test_flags" {
		value = []string{text}
	}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: field.Addr().Interface(), TagName: "key", DecodeHook: fromText, ErrorUnused: true,
	})
	if err != nil {
		return err
	}
	err = decoder.Decode(value)
	if named, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return named.Unwrap()
	}
	return err
}

func (s setting) checkShape(value any) error {
	text, isText := value.(string)
	switch {
	case s.fileOnly():
		return s.checkEntries(value)
	case !isText && !s.isList():
		return errors.New("want one value, not a list")
	case s.oneOf != nil && !slices.Contains(s.oneOf, text):
		return fmt.Errorf("%q is not one of %s", text, strings.Join(s.oneOf, ", "))
	}
	return nil
}

func (s setting) checkEntries(value any) error {
	var known []string
	for _, field := range fieldsOf(setting{typ: s.typ.Elem()}) {
		known = append(known, field.key)
	}
	wrong := fmt.Errorf("want a list of entries with the keys %s", strings.Join(known, ", "))
	list, ok := value.([]any)
	if !ok {
		return wrong
	}
	for _, item := range list {
		entry, ok := item.(map[string]any)
		if !ok {
			return wrong
		}
		for key := range entry {
			if !slices.Contains(known, key) {
				return unknownKey(key, known)
			}
		}
	}
	return nil
}

func fromText(_, to reflect.Type, value any) (any, error) {
	text, ok := value.(string)
	if !ok {
		return value, nil
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch to.Kind() {
	case reflect.Slice:
		return splitList(text), nil
	case reflect.Bool:
		on := slices.Contains([]string{"true", "yes", "on", "1"}, word)
		if !on && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			return nil, fmt.Errorf("%q is neither true nor false", text)
		}
		return on, nil
	case reflect.Int:
		n, err := strconv.Atoi(word)
		if err != nil || n < 0 {
			return nil, fmt.Errorf("%q is not a whole number of 0 or more", text)
		}
		return n, nil
	case reflect.Float64:
		if n, err := strconv.ParseFloat(strings.TrimRight(word, " %"), 64); err == nil && n >= 0 && n <= 100 {
			return n, nil
		}
		return nil, fmt.Errorf("%q is not a percentage from 0 to 100, such as 80 or 92.5", text)
	default:
		return text, nil
	}
}

// splitList cuts at commas, but not at those which belong to a pattern, as in a{1,2}, [,;] or \,.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text), text[i] == ',' && depth == 0:
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		case text[i] == '\\' && i+1 < len(text):
			i++
		case strings.IndexByte("([{", text[i]) >= 0:
			depth++
		case strings.IndexByte(")]}", text[i]) >= 0:
			depth = max(depth-1, 0)
		}
	}
	return items
}

func unknownKey(key string, known []string) error {
	return fmt.Errorf("unknown key %q; did you mean %q?", key, nearest(key, known))
}

// nearest prefers a name that the word ends, since a right key in the wrong section is the commonest slip.
func nearest(word string, names []string) string {
	distance := func(name string) int {
		if strings.HasSuffix(name, "."+word) {
			return 0
		}
		return levenshtein.ComputeDistance(word, name)
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}
