package load

import (
	"context"

	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// Commands returns the go command for each of the repository's modules, set to run in the module's folder,
// and Graph.Outside. It lists no package.
func Commands(ctx context.Context, q Query) (commands []gocmd.Go, outside []string, err error) {
	set, err := readRoots(ctx, q.Root, q.Dir)
	for _, m := range modulesOf(q.Root, set, gocmd.Go{Flags: q.Flags, Temp: q.Temp}) {
		command := m.build.Go
		command.Dir = m.dir
		commands = append(commands, command)
	}
	return commands, set.Outside(), err
}
