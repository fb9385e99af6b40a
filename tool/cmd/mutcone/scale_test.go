//go:build linux

package main

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/mutcone/mutcone/tool/internal/report/store"
	"github.com/mutcone/mutcone/tool/internal/report/store/storetest"
)

// BenchmarkReportScale runs whole commands on 50,000 mutants and on 500,000. It reports the larger one's CPU time and
// peak memory, and the ratio of the CPU times. A merge folds four shards into a main report of the same size.
func BenchmarkReportScale(b *testing.B) {
	for _, format := range []string{"text", "json", "stryker", "html", "markdown", "github", "sarif", "codeclimate", "junit", "merge"} {
		b.Run(format, func(b *testing.B) {
			var small, large time.Duration
			var peak int64
			for b.Loop() {
				cpu, _ := measureReport(b, format, 50_000)
				small += cpu
				cpu, peak = measureReport(b, format, 500_000)
				large += cpu
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(float64(large)/float64(small), "x-for-10x")
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
		})
	}
}

func measureReport(b *testing.B, format string, mutants int) (cpu time.Duration, peakKiB int64) {
	b.Helper()
	dir, report := store.Dir(b.TempDir()), storetest.Large(mutants)
	if err := dir.Write(report); err != nil {
		b.Fatal(err)
	}
	args := []string{"report", "view", "--format", format}
	if format == "merge" {
		args = []string{"report", "merge"}
		for _, shard := range storetest.Shards(report, 4) {
			if err := dir.Save(shard, store.Checkout{}); err != nil {
				b.Fatal(err)
			}
		}
	}
	cmd := exec.CommandContext(b.Context(), "mutcone", append(args, "-o", string(dir))...)
	cmd.Dir = string(dir)
	if err := cmd.Run(); err != nil {
		b.Fatal(err)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}
