package symbol

import (
	"crypto/sha256"
	"encoding/binary"
	"go/ast"
	"go/scanner"
	"go/token"
)

func hashText(text string) uint64 { return hashBytes([]byte(text)) }

func hashBytes(data []byte) uint64 {
	sum := sha256.Sum256(data)
	return binary.LittleEndian.Uint64(sum[:])
}

// hash covers the tokens of parts, so comments and layout do not count.
func (f *file) hash(extra string, parts []ast.Node) uint64 {
	data := append(f.buffer[:0], extra...)
	for _, part := range parts {
		start, end := f.lines.Offset(part.Pos()), f.lines.Offset(part.End())
		source := f.source[start:max(start, end)]
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
		separator := token.ILLEGAL // held back, since one before a closing bracket is layout
		for _, tok, literal := s.Scan(); tok != token.EOF; _, tok, literal = s.Scan() {
			if separator != token.ILLEGAL && tok != token.RPAREN && tok != token.RBRACE && tok != token.RBRACK {
				data = append(data, 0, byte(separator))
			}
			if separator = token.ILLEGAL; tok == token.COMMA || tok == token.SEMICOLON {
				separator = tok
			} else {
				data = append(append(data, 0, byte(tok)), literal...)
			}
		}
		data = append(data, 0, 0)
	}
	f.buffer = data
	return hashBytes(data)
}
