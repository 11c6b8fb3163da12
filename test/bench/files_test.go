//go:build bench

package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// BenchmarkDoctorOnFiles judges 30,000 objects, and compares the median of three runs with the baseline's. The two take turns.
func BenchmarkDoctorOnFiles(b *testing.B) {
	builds := []string{measured(b)}
	if *baselinePath != "" {
		builds = append(builds, installed(b, *baselinePath))
	}
	texts := applications(b, 10_000)
	for _, files := range [][]string{{strings.Join(texts, "")}, texts} {
		b.Run(fmt.Sprint("files=", len(files)), func(b *testing.B) {
			args := []string{"doctor", "-f", folderWith(b, files...), "--policy", "../../examples/policy/openshift-default.yaml", "--state-dir", b.TempDir()}
			walls, cpus := make([][]float64, len(builds)), make([][]float64, len(builds))
			for range 3 {
				for i, build := range builds {
					wall, cpu := timed(b, "No findings.", build, args...)
					walls[i], cpus[i] = append(walls[i], wall), append(cpus[i], cpu)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(walls[0]), "wall-s")
			b.ReportMetric(median(cpus[0]), "cpu-s")
			if len(builds) > 1 {
				b.ReportMetric(median(walls[0])/median(walls[1]), "wall-ratio")
				b.ReportMetric(median(cpus[0])/median(cpus[1]), "cpu-ratio")
			}
		})
	}
}

// BenchmarkMapAndDiff compares 6,000 objects with 1,500. Growth in proportion gives 4.
func BenchmarkMapAndDiff(b *testing.B) {
	portico := measured(b)
	for shape, edit := range map[string]func(i int, text string) string{
		"hosts": func(_ int, text string) string { return text },
		"paths-of-one-host": func(i int, text string) string {
			return strings.NewReplacer(fmt.Sprintf("shop-%d.home", i-1), "shop.home", "path: /", fmt.Sprint("path: /app-", i)).Replace(text)
		},
	} {
		b.Run(shape, func(b *testing.B) {
			var maps, diffs []float64
			for _, count := range []int{500, 2000} {
				texts := applications(b, count)
				for i := range texts {
					texts[i] = edit(i, texts[i])
				}
				from, to := folderWith(b, strings.Join(texts[:count], "")), folderWith(b, strings.Join(texts, ""))
				_, mapping := timed(b, "home.example", portico, "map", "-f", to, "-o", "json", "--state-dir", b.TempDir())
				_, comparing := timed(b, "May widen: 1.", portico, "diff", "--from", from, "--to", to)
				maps, diffs = append(maps, mapping), append(diffs, comparing)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(maps[1], "map-cpu-s")
			b.ReportMetric(maps[1]/maps[0], "map-cpu-ratio")
			b.ReportMetric(diffs[1], "diff-cpu-s")
			b.ReportMetric(diffs[1]/diffs[0], "diff-cpu-ratio")
		})
	}
}

// applications returns an IngressClass, and then for each an Ingress, a Service and an EndpointSlice. A hundred share a namespace and a certificate.
func applications(b *testing.B, count int) []string {
	healthy, err := os.ReadFile("../../internal/inspect/doctor/testdata/healthy.yaml")
	harness.Must(b, err)
	class, application, _ := strings.Cut(string(healthy), "---\n")
	texts := []string{class}
	for i := range count {
		namespace := fmt.Sprint("shop-", i/100)
		text := "---\n" + strings.NewReplacer("namespace: shop", "namespace: "+namespace, "web", fmt.Sprint("web-", i), "site", fmt.Sprint("site-", i),
			"shop.home", fmt.Sprintf("shop-%d.home", i)).Replace(application)
		if i%100 == 0 {
			secret, err := json.Marshal(harness.Certificate(b, namespace, "good", "*.home.example"))
			harness.Must(b, err)
			text += fmt.Sprintf("---\n%s\n", secret)
		}
		texts = append(texts, text)
	}
	return texts
}

func folderWith(b *testing.B, files ...string) string {
	folder := b.TempDir()
	for i, text := range files {
		harness.Must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%05d.yaml", i)), []byte(text), 0o600))
	}
	return folder
}

// timed runs a command with the program's own settings for the garbage collector, and demands a part of its output.
func timed(b *testing.B, want, program string, args ...string) (wallSeconds, cpuSeconds float64) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "GOGC=", "GOMEMLIMIT=")
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if !strings.Contains(string(output), want) {
		b.Fatalf("%s: %v\n%.1000s", args[0], err, output)
	}
	return time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}
