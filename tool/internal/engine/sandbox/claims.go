package sandbox

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// claims says which box is using each of the things that boxes cannot have privately: a fixed port, an abstract
// socket, a new entry in a shared temp folder.
type claims struct {
	mu       sync.Mutex
	owners   map[string]*Box
	released chan struct{} // closed when some are
}

func (c *claims) owner(name string) *Box {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.owners[name]
}

// try takes all the names, or returns a channel that is closed when it is worth trying again.
func (c *claims) try(b *Box, names ...string) (busy <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owners == nil {
		c.owners, c.released = map[string]*Box{}, make(chan struct{})
	}
	if slices.ContainsFunc(names, func(name string) bool { return c.owners[name] != nil && c.owners[name] != b }) {
		return c.released
	}
	for _, name := range names {
		c.owners[name] = b
	}
	return nil
}

func (c *claims) take(ctx context.Context, b *Box, names []string) error {
	for {
		busy := c.try(b, names...)
		if busy == nil {
			return nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *claims) release(b *Box) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := len(c.owners)
	if maps.DeleteFunc(c.owners, func(_ string, owner *Box) bool { return owner == b }); len(c.owners) < before {
		close(c.released)
		c.released = make(chan struct{})
	}
}
