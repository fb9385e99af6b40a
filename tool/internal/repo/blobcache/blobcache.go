// Package blobcache keeps the results of analysing files, by content.
//
// A cache is a folder of packs. A pack is never changed once it is in place, and carries a checksum,
// so runs can share a folder without locks, and damage only costs time.
package blobcache

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// key names a result: the kind of analysis, and the content's id.
type key struct {
	kind byte
	id   string
}

// Value is a result in two parts, so that the larger need not be decoded.
type Value struct {
	Head, Body []byte
}

// Cache is for one goroutine.
type Cache struct {
	dir, version string
	ready        func()

	entries map[key]Value
	fresh   []key
	packs   []pack
}

type pack struct {
	name string
	keys []key // none if it is damaged
}

const (
	suffix   = ".pack"
	maxPacks = 16
)

// packName matches only what a cache wrote, since the folder may hold other things.
var packName = regexp.MustCompile(`^symbols\w+-\d+\.(pack|part)$`)

// Open starts to read the packs in dir that this version wrote. With an empty dir the cache lives in memory only.
func Open(dir, version string) *Cache {
	c := &Cache{dir: dir, version: fmt.Sprintf("symbols%08x-", crc32.ChecksumIEEE([]byte(version))), entries: map[key]Value{}}
	c.ready = sync.OnceFunc(func() {
		files, _ := os.ReadDir(dir) // a cache that cannot be read is empty
		for _, file := range files {
			if name := file.Name(); strings.HasPrefix(name, c.version) && strings.HasSuffix(name, suffix) {
				data, _ := os.ReadFile(filepath.Join(dir, name))
				c.packs = append(c.packs, pack{name, c.decode(data)})
			}
		}
	})
	go c.ready()
	return c
}

// decode adds a pack's entries. Each is three length-prefixed fields; a CRC-32 of them all ends the pack.
func (c *Cache) decode(data []byte) (keys []key) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	for data = data[:end]; len(data) > 0; {
		var fields [3][]byte
		for i := range fields {
			var n int
			if fields[i], n = protowire.ConsumeBytes(data); n < 0 || len(fields[0]) == 0 {
				return nil
			}
			data = data[n:]
		}
		k := key{fields[0][0], string(fields[0][1:])}
		c.entries[k], keys = Value{fields[1], fields[2]}, append(keys, k)
	}
	return keys
}

// Save writes the new results as one pack. When packs grow many, it folds all but the largest into that one.
func (c *Cache) Save() error {
	c.ready()
	if c.dir == "" || len(c.fresh) == 0 {
		return nil
	}
	keys := c.fresh
	slices.SortFunc(c.packs, func(a, b pack) int { return len(b.keys) - len(a.keys) })
	var folded []string
	if len(c.packs) >= maxPacks {
		for _, p := range c.packs[1:] {
			keys, folded = append(keys, p.keys...), append(folded, p.name)
		}
		c.packs = c.packs[:1]
	}
	if err := c.write(keys); err != nil {
		return err
	}
	c.fresh = nil
	return c.remove(folded)
}

// Prune drops every result whose id is not to be kept, and all that other versions wrote. It returns how many are left.
func (c *Cache) Prune(keep func(id string) bool) (kept, dropped int, err error) {
	c.ready()
	files, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	var keys []key
	for k := range c.entries {
		if keep(k.id) {
			keys = append(keys, k)
		}
	}
	if c.packs = nil; len(keys) > 0 {
		if err := c.write(keys); err != nil {
			return 0, 0, err
		}
	}
	var old []string
	for _, file := range files {
		if packName.MatchString(file.Name()) {
			old = append(old, file.Name())
		}
	}
	return len(keys), len(c.entries) - len(keys), c.remove(old)
}

func (c *Cache) remove(names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(c.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *Cache) write(keys []key) error {
	if err := c.makeDir(); err != nil {
		return err
	}
	file, err := os.CreateTemp(c.dir, c.version+"*.part")
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), 1<<16)
	var entry []byte
	for _, k := range keys {
		entry = protowire.AppendString(entry[:0], string(rune(k.kind))+k.id)
		entry = protowire.AppendBytes(protowire.AppendBytes(entry, c.entries[k].Head), c.entries[k].Body)
		_, _ = out.Write(entry) // Flush reports it
	}
	err = out.Flush()
	_, sumErr := file.Write(sum.Sum(nil))
	name := strings.TrimSuffix(file.Name(), ".part") + suffix
	if err = errors.Join(err, sumErr, file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	c.packs = append(c.packs, pack{filepath.Base(name), keys})
	return nil
}

// makeDir creates the folder. One that is ours alone hides itself from git, or the next plan would see it as a change.
func (c *Cache) makeDir() error {
	files, _ := os.ReadDir(c.dir)
	if err := store.MakeDir(c.dir); err != nil || len(files) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(c.dir, ".gitignore"), []byte("*\n"), 0o600)
}
