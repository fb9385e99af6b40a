package gazelle

import (
	"fmt"
	"strings"
	"testing"
)

func TestDirectives(t *testing.T) {
	for lines, want := range map[string]string{
		"mutcone off":                                         "{true map[]}",
		"mutcone off; mutcone on; prefix a":                   "{false map[]}",
		"mutcone_threshold_total 80":                          "{false map[threshold_total:80]}",
		"mutcone_threshold_diff_file 99.5":                    "{false map[threshold_diff_file:99.5]}",
		"mutcone_threshold_max_survivors 0":                   "{false map[threshold_max_survivors:0]}",
		"mutcone_threshold_total 80; mutcone_threshold_total": "{false map[]}",
		"mutcone_accepted //:list":                            "{false map[accepted://:list]}",
		"mutcone_accepted list":                               "write a label",
		"mutcone false":                                       "write on or off",
		"mutcone_threshold_totl 80":                           "there is no such directive",
		"mutcone_threshold_total 101":                         "write a percentage",
		"mutcone_threshold_total NaN":                         "write a percentage",
		"mutcone_threshold_total 80%":                         "write a percentage",
		"mutcone_threshold_max_survivors 0.5":                 "write a count",
	} {
		s := settings{attributes: map[string]any{}}
		var got string
		for line := range strings.SplitSeq(lines, "; ") {
			key, value, _ := strings.Cut(line, " ")
			err := s.apply(key, value)
			if got = fmt.Sprint(s); err != nil {
				got = err.Error()
			}
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", lines, got, want)
		}
	}
}
