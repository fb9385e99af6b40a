package blobcache

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Analysis is a function of a file's content alone.
type Analysis struct {
	Kind byte // an ASCII letter that no other analysis uses
	Run  func(content []byte) (Value, error)
}

// Verbatim keeps a small file whole, in Head, which saves asking git for it.
var Verbatim = Analysis{Kind: 'v', Run: func(content []byte) (Value, error) { return Value{Head: content}, nil }}

// Analyze returns each file's result, in order. It reads only the files that have none stored.
func (c *Cache) Analyze(ctx context.Context, from *snapshot.Snapshot, files []git.Entry, pick func(path string) Analysis) ([]Value, error) {
	c.ready()
	values := make([]Value, len(files))
	var missing []git.Entry
	var positions []int
	for i, file := range files {
		var ok bool
		if values[i], ok = c.entries[key{pick(file.Path).Kind, file.ID}]; !ok {
			missing, positions = append(missing, file), append(positions, i)
		}
	}
	var group errgroup.Group
	group.SetLimit(4 * runtime.GOMAXPROCS(0)) // bounds how much source is in memory
	readErr := from.Read(ctx, missing, func(i int, content []byte) {
		group.Go(func() (err error) {
			values[positions[i]], err = pick(missing[i].Path).Run(content)
			return err
		})
	})
	if err := group.Wait(); err != nil || readErr != nil {
		return nil, errors.Join(readErr, err)
	}
	for i, file := range missing {
		k := key{pick(file.Path).Kind, file.ID}
		c.entries[k], c.fresh = values[positions[i]], append(c.fresh, k)
	}
	return values, nil
}

// Read returns a small file's content, or nil if the snapshot has no such file.
func (c *Cache) Read(ctx context.Context, from *snapshot.Snapshot, path string) ([]byte, error) {
	file, ok := from.Find(path)
	if !ok || file.Kind != git.Regular {
		return nil, nil
	}
	values, err := c.Analyze(ctx, from, []git.Entry{file}, func(string) Analysis { return Verbatim })
	if err != nil {
		return nil, err
	}
	return values[0].Head, nil
}
