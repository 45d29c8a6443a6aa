package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"yoke/internal/testkit"
)

// BenchmarkStartUp sets `yoke --version` against an empty Go program. The
// target is at most 15 times its time. GODEBUG=inittrace=1 shows who is slow.
func BenchmarkStartUp(b *testing.B) {
	dir := b.TempDir()
	source, empty := filepath.Join(dir, "main.go"), filepath.Join(dir, "empty")
	if err := os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	if output, err := exec.Command("go", "build", "-o", empty, source).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	yoke := testkit.Binary(b)
	took := map[string][]time.Duration{}
	for b.Loop() {
		for _, program := range []string{empty, yoke} {
			began := time.Now()
			if err := exec.Command(program, "--version").Run(); err != nil {
				b.Fatal(err)
			}
			took[program] = append(took[program], time.Since(began))
		}
	}
	median := func(program string) float64 {
		slices.Sort(took[program])
		return took[program][len(took[program])/2].Seconds() * 1000
	}
	b.ReportMetric(median(empty), "empty-ms")
	b.ReportMetric(median(yoke), "yoke-ms")
	b.ReportMetric(median(yoke)/median(empty), "times-empty")
}
