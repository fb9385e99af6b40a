package render

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// source finds positions in a file's bytes.
type source struct {
	text   []byte
	starts []int // of lines; the first is after any byte order mark
}

func newSource(text []byte) *source {
	s := &source{text, []int{len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark)))}}
	for line := range bytes.Lines(text[s.starts[0]:]) {
		if line[len(line)-1] == '\n' {
			s.starts = append(s.starts, s.starts[len(s.starts)-1]+len(line))
		}
	}
	return s
}

// position counts from 1. Its column is in UTF-16 code units, as browsers and editors count.
type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func (s *source) position(offset int) position {
	line := s.line(offset)
	p := position{line, 1}
	for _, r := range string(s.text[min(s.starts[line-1], offset):offset]) {
		p.Column++
		if r > 0xffff {
			p.Column++
		}
	}
	return p
}

func (s *source) line(offset int) int {
	n, _ := slices.BinarySearch(s.starts, offset+1)
	return max(n, 1)
}

// offset is the inverse of a line and a column in bytes.
func (s *source) offset(line, column int) int {
	return min(s.starts[min(max(line, 1), len(s.starts))-1]+max(column, 1)-1, len(s.text))
}

// around returns what shares a line with text[start:end], cut short if it is long.
func (s *source) around(start, end int) (before, after string) {
	const most = 100
	from, to := min(s.starts[s.line(start)-1], start), len(s.text)
	if line := s.line(end); line < len(s.starts) {
		to = s.starts[line]
	}
	before, after = string(s.text[max(from, start-most):start]), string(s.text[end:min(to, end+most)])
	if start-from > most {
		before = "…" + strings.ToValidUTF8(before, "")
	}
	if to-end > most {
		after = strings.ToValidUTF8(after, "") + "…"
	}
	return before, strings.TrimRight(after, "\r\n")
}

// shorten cuts text to about n bytes.
func shorten(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n] + "…"
}
