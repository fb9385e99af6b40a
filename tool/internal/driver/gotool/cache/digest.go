package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

type digest struct{ hash.Hash }

func newDigest(values ...any) digest {
	d := digest{sha256.New()}
	d.add(values...)
	return d
}

// add puts each value's length first, so that no two lists run together into the same bytes.
func (d digest) add(values ...any) {
	for _, value := range values {
		data, ok := value.([]byte)
		if !ok {
			data = fmt.Appendf(nil, "%#v", value)
		}
		d.Write(binary.AppendUvarint(nil, uint64(len(data))))
		d.Write(data)
	}
}

func (d digest) sum() uint64 { return binary.BigEndian.Uint64(d.Sum(nil)) }

// variables returns the state of a basis's environment variables.
func variables(basis *pb.Basis) (state []any) {
	names := basis.Variables
	if basis.Reach == pb.Basis_EVERYTHING || slices.Contains(names, symbol.AnyVariable) {
		names = slices.Clone(names)
		for _, entry := range os.Environ() {
			// These change with where and how mutcone itself is called.
			name, _, _ := strings.Cut(entry, "=")
			if !slices.Contains([]string{"_", "OLDPWD", "SHLVL"}, name) && !strings.HasPrefix(name, "MUTCONE_") {
				names = append(names, name)
			}
		}
		slices.Sort(names)
	}
	for _, name := range names {
		// Tests get values of the sandbox's own for these.
		if !slices.Contains([]string{"PWD", "TMPDIR", "TMP", "TEMP"}, name) {
			value, set := os.LookupEnv(name)
			state = append(state, name, set, value)
		}
	}
	return state
}
