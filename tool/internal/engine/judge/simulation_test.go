package judge

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

var simulated = flag.Int("survivors", 2000, "how many true survivors TestSimulation judges in each case")

// Each troublemaker runs the code of every true survivor, and checks none of it.
var troublemakers = []struct {
	name string
	run  func(*process) result
}{
	{"fails 1 in 100", byChance(0.01)},
	{"fails 3 in 100", byChance(0.03)},
	{"fails 10 in 100", byChance(0.1)},
	{"fails 50 in 100", byChance(0.5)},
	{"deadlocks 10 in 100", func(p *process) result {
		if p.rng.Float64() < 0.1 {
			return result(Deadlock)
		}
		return pass
	}},
	{"fails in 30 of 100 processes", func(p *process) result {
		if !p.state[hidden+"seeded"] {
			p.state[hidden+"seeded"], p.state[hidden+"unlucky"] = true, p.rng.Float64() < 0.3
		}
		return failIf(p.state[hidden+"unlucky"])
	}},
	{"needs an earlier test", func(p *process) result { return failIf(!p.state["set up"]) }},
	{"needs an earlier test only with a mutant", func(p *process) result { return failIf(p.Mutant != nil && !p.state["set up"]) }},
	{"fails 10 in 100 after an earlier test", func(p *process) result { return failIf(p.state["set up"] && p.rng.Float64() < 0.1) }},
	{"shares a port, busy 30 in 100", func(p *process) result { return failIf(p.outcome.Crowded && p.rng.Float64() < 0.3) }},
	{"shares a port, busy 90 in 100", func(p *process) result { return failIf(p.outcome.Crowded && p.rng.Float64() < 0.9) }},
}

func byChance(rate float64) func(*process) result {
	return func(p *process) result { return failIf(p.rng.Float64() < rate) }
}

// TestSimulation counts the true survivors that are called killed. A run of one mutant has the least evidence to go by,
// so half of the survivors are judged like that. Every other run may share processes. Site 0 has a true kill, which must never be lost.
func TestSimulation(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for i, trouble := range troublemakers {
		rng := rand.New(rand.NewPCG(uint64(i), 2))
		judged, killed := 0, 0
		for _, size := range []int{1, 20} {
			for n := range *simulated / 2 / size {
				survivors := make([]uint32, size)
				for i := range survivors {
					survivors[i] = uint32(i + 1)
				}
				s := newScript(1+size,
					scripted{"TestSetUp", func(p *process) result { p.state["set up"] = true; return pass }, time.Duration(rng.IntN(2)) * time.Second},
					scripted{"TestTrouble", func(p *process) result { runs(survivors...)(p); return trouble.run(p) }, time.Duration(rng.IntN(2)) * time.Second},
					named("TestSound", checks(0)))
				s.rng, s.crowded = rng, true
				suite, round := s.judge(t, []func(*Config){s.shared, func(*Config) {}}[n%2])
				verdicts := round.Verdicts()
				if len(verdicts) != len(s.mutants) || !merge.Detected(verdicts["0"]) && verdicts["0"].Status != pb.Status_FLAKY {
					t.Fatalf("%s: %s", trouble.name, s.summary(suite, round))
				}
				for _, site := range survivors {
					if judged++; merge.Detected(verdicts[fmt.Sprint(site)]) {
						killed++
					}
				}
			}
		}
		if t.Logf("%-42s %d of %d called killed", trouble.name, killed, judged); 1000*killed > judged {
			t.Errorf("%s: over 1 in 1,000", trouble.name)
		}
	}
}

// Whatever each test costs and however many trials run at once, sound tests give the same report.
func TestSpeedChangesNoVerdict(t *testing.T) {
	for seed := range uint64(12) {
		var want string
		for _, slowness := range []time.Duration{0, time.Millisecond, time.Minute} {
			shape, costs := rand.New(rand.NewPCG(seed, 3)), rand.New(rand.NewPCG(seed, uint64(slowness)))
			const sites = 12
			var tests []scripted
			for i := range 1 + shape.IntN(40) {
				ran, checked, leaves, trips := shape.Uint32N(sites), shape.Uint32N(4*sites), shape.Uint32N(4*sites), shape.IntN(8) == 0
				tests = append(tests, scripted{fmt.Sprint("Test", i), func(p *process) result {
					p.on(ran)
					p.state["left"] = p.state["left"] || p.on(leaves)
					return failIf(p.on(checked) || trips && p.state["left"])
				}, time.Duration(costs.Int64N(int64(slowness) + 1))})
			}
			s := newScript(sites, tests...)
			suite, round := s.judge(t, func(c *Config) { c.Parallel = 1 + costs.IntN(8) })
			for _, m := range s.mutants {
				o, _ := s.Run(t.Context(), Trial{Mutant: m})
				if merge.Detected(round.Verdicts()[m.Id]) == o.Passed {
					t.Fatalf("seed %d: mutant %s is not judged as go test would: %s", seed, m.Id, s.summary(suite, round))
				}
			}
			if got := s.summary(suite, round); want != "" && got != want {
				t.Fatalf("seed %d:\n%s\n%s", seed, want, got)
			} else {
				want = got
			}
		}
	}
}
