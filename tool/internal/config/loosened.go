package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Loosened lists the ways in which one text of mutcone.yaml checks less than an earlier one, each as the end of a sentence.
// It says nothing if either text is wrong: loading reports the later one, and the earlier one checked nothing.
func Loosened(before, after []byte) (ways []string) {
	if bytes.Equal(before, after) {
		return nil
	}
	old, oldErr := Parse(before)
	current, err := Parse(after)
	if oldErr != nil || err != nil {
		return nil
	}
	was := old.Values()
	for i, is := range current.Values() {
		if way := loosened(is.Key, was[i].Value, is.Value); way != "" {
			ways = append(ways, way)
		}
	}
	return ways
}

func loosened(key string, was, is any) string {
	switch was := was.(type) {
	case *float64:
		return loosenedLimit(key, was, is.(*float64), func(was, is float64) bool { return is < was })
	case *int:
		return loosenedLimit(key, was, is.(*int), func(was, is int) bool { return is > was })
	case []string:
		return loosenedList(key, was, is.([]string))
	}
	looser := false
	switch key {
	case "run.run", "run.shard", "run.diff", "run.budget":
		looser = is != ""
	case "accepted":
		looser = true
	case "run.estimate", "run.survivors":
		looser = is == true
	case "run.variants":
		looser = is == "lean"
	case "run.test_changes":
		looser = is != "compare"
	}
	if !looser || was == is {
		return ""
	}
	return fmt.Sprintf("sets %s to %v", key, is)
}

func loosenedLimit[N int | float64](key string, was, is *N, looser func(was, is N) bool) string {
	switch {
	case was != nil && is == nil:
		return "removes the gate " + key
	case was != nil && looser(*was, *is):
		return fmt.Sprintf("loosens %s from %v to %v", key, *was, *is)
	}
	return ""
}

func loosenedList(key string, was, is []string) string {
	without := func(list, others []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
	}
	switch key {
	case "run.exclude", "run.ignore_calls", "run.skip_tests", "run.allow_unbuilt", "run.test_flags":
		if added := without(is, was); len(added) > 0 {
			return fmt.Sprintf("adds %s to %s", strings.Join(added, ", "), key)
		}
	case "run.include", "run.mutators", "run.mutant": // With an empty list, nothing is chosen away.
		widest := key == "run.mutators" && slices.Contains(is, "all")
		if !widest && len(is) > 0 && (len(was) == 0 || len(without(was, is)) > 0) {
			return fmt.Sprintf("narrows %s to %s", key, strings.Join(is, ", "))
		}
		if key == "run.mutators" && len(is) == 0 && slices.Contains(was, "all") {
			return "takes all out of " + key
		}
	case "run.tags":
		if dropped := without(was, is); len(dropped) > 0 {
			return fmt.Sprintf("takes %s out of %s", strings.Join(dropped, ", "), key)
		}
	}
	return ""
}
