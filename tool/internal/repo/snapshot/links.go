package snapshot

import (
	"context"
	"path"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

const maxHops = 8

// FollowLinks makes a change show at every path that leads to it. A link to a file takes that file's content,
// and a link to a folder gains copies of those of its files that inFolder accepts.
func (s *Snapshot) FollowLinks(ctx context.Context, inFolder Filter) error {
	var links []git.Entry
	for _, file := range s.Files {
		if file.Kind == git.Symlink {
			links = append(links, file)
		}
	}
	targets := map[string]string{}
	err := s.Read(ctx, links, func(i int, content []byte) {
		targets[links[i].Path] = path.Join(path.Dir(links[i].Path), string(content))
	})
	var edits []git.Entry
	for link, target := range targets {
		for hop := 0; hop < maxHops && targets[target] != ""; hop++ {
			target = targets[target]
		}
		if file, ok := s.Find(target); ok {
			file.Path = link
			edits = append(edits, file)
		}
		if target == "." || strings.HasPrefix(link, target+"/") {
			continue // a loop
		}
		for _, file := range s.Under(target) {
			if file.Path = link + file.Path[len(target):]; inFolder(file.Path) {
				edits = append(edits, file)
			}
		}
	}
	s.Files = merge(s.Files, edits)
	return err
}
