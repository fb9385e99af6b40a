package gotool

import (
	"fmt"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// checkpointEvery is the least time between checkpoints.
const checkpointEvery = 2 * time.Second

// history takes verdicts from earlier runs, and prepares this one's for later ones. A nil history does neither.
type history struct {
	*History
	cache *cache.Cache

	mu       sync.Mutex
	nextSave time.Time
}

func openHistory(o Options, env gocmd.Env, start time.Time) *history {
	if o.History == nil || o.Estimate {
		return nil
	}
	flags := append([]string{fmt.Sprintf("%q %q %q", o.SkipTests, o.Writable, o.Network)}, o.GoTestFlags...)
	if o.Focus != nil {
		flags = append(flags, o.Focus.key())
	}
	return &history{History: o.History, cache: cache.New(cache.Config{
		Root: o.Root, Reports: o.History.Dir, Env: env, Flags: flags, Start: start, Earlier: o.History.Earlier,
	})}
}

// catalogue spares a package the mutate stage, if the cache has all of its mutants and their verdicts.
func (h *history) catalogue(p *load.Package, choice string) *pb.Catalogue {
	if h == nil {
		return nil
	}
	return h.cache.Catalogue(p, choice)
}

func (h *history) noteCatalogue(p *load.Package, choice string, c *pb.Catalogue) {
	if h != nil {
		h.cache.Catalogued(p, choice, c)
	}
}

func (h *history) noteInputs(t *load.Tester, inputs cache.Inputs) {
	if h != nil {
		h.cache.Ran(t, inputs)
	}
}

// recall enters what the cache knows, and reports whether that leaves nothing to test.
func (h *history) recall(book *ledger) (done bool) {
	if h == nil {
		return false
	}
	recalled, all := book.remember(h.cache.Recall)
	return recalled == all
}

// seal adds to a report what its verdicts rest on.
func (h *history) seal(report *pb.Report, book *ledger) {
	if h != nil {
		h.Recalled(book.recalled())
		sealed := h.cache.Seal(report, book.origin)
		merge.Cite(report, sealed.Cache, sealed.Evidence)
		report.Problems = sealed.Problems
	}
}

// checkpoint stores the verdicts so far, but spends no more than a twentieth of the run on that.
func (h *history) checkpoint(book *ledger) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	began := time.Now()
	if began.Before(h.nextSave) {
		return
	}
	book.frozen(func() {
		if report := book.report(); report.Incomplete {
			h.seal(report, book)
			h.Checkpoint(report)
		}
	})
	h.nextSave = time.Now().Add(max(checkpointEvery, 20*time.Since(began)))
}
