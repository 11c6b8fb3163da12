// Package stored opens samples of all that Portico stores. Each folder in testdata holds what one version wrote, and is never written again.
package stored

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/cli"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func forEachVersion(t *testing.T, test func(t *testing.T, samples string)) {
	found, err := filepath.Glob("testdata/*/state")
	if err != nil || len(found) == 0 {
		t.Fatalf("found no samples (%v)", err)
	}
	for _, folder := range found {
		samples := filepath.Dir(folder)
		t.Run(filepath.Base(samples), func(t *testing.T) { test(t, samples) })
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	program.Must(t, err)
	return text
}

// copyState returns a copy of the state folder, for manifests in site.
func copyState(t *testing.T, samples, site string) string {
	folder := t.TempDir()
	program.Must(t, os.CopyFS(folder, os.DirFS(filepath.Join(samples, "state"))))
	if history, err := os.ReadFile(filepath.Join(folder, "files.json")); err == nil {
		program.Must(t, os.WriteFile(filepath.Join(folder, "files.json"), bytes.ReplaceAll(history, []byte(recordedSite), []byte(site)), 0o600))
	}
	return folder
}

// moveLedger names Pi-hole's documents for its URL, as docs/reference/dns-formats.md says.
func moveLedger(t *testing.T, folder, url string) {
	documents, err := filepath.Glob(filepath.Join(folder, "ledger", "pihole-*"))
	program.Must(t, err)
	for _, document := range documents {
		place, part := sha256.Sum256([]byte("pihole "+url)), strings.Split(filepath.Base(document), "-")[2]
		program.Must(t, os.Rename(document, filepath.Join(folder, "ledger", fmt.Sprintf("pihole-%x-%s", place[:8], part))))
	}
}

// contents leaves out the logins, since each stand-in is at a new address.
func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	program.Must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "logins/") {
			files[name] = string(read(t, folder, name))
		}
		return err
	}))
	return files
}

// A record that was not read, or not known for Portico's, would show as a change or a problem.
func TestBackendsAndTheStateFolderOpenWithNothingToWrite(t *testing.T) {
	forEachVersion(t, func(t *testing.T, samples string) {
		site := t.TempDir()
		folder, manifests, systems := copyState(t, samples, site), builtinTarget, map[string]system{}
		for name, start := range standIns {
			if _, err := os.Stat(filepath.Join(samples, name)); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			running := start(t)
			if running.load(read(t, samples, name)); running.url != "" {
				moveLedger(t, folder, running.url)
			}
			manifests, systems[name] = manifests+running.manifests, running
		}
		writeSite(t, site, manifests)
		writes := func() (sum int) {
			for _, running := range systems {
				sum += running.writes()
			}
			return sum
		}
		filesBefore, writesBefore := contents(t, folder), writes()

		// These two were held, and have been approved.
		want := []string{"firewall: remove 192.0.2.22 (Pending)", "lab: remove gone.lab.example (Pending)"}
		if got, output := plan(t, "-f", site, "--state-dir", folder); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q, from:\n%s", got, want, output)
		}
		if writes() != writesBefore || !maps.Equal(contents(t, folder), filesBefore) {
			t.Error("something was written")
		}
		program.Must(t, errors.Join(os.RemoveAll(filepath.Join(folder, "approvals")), os.RemoveAll(filepath.Join(folder, "router-approvals"))))
		want = []string{"firewall: remove 192.0.2.22 (Held)", "lab: remove gone.lab.example (Held)"}
		if got, _ := plan(t, "-f", site, "--state-dir", folder); !slices.Equal(got, want) {
			t.Errorf("without approvals: got %q, want %q", got, want)
		}
	})
}

// plan returns a line for each thing that `portico plan` would do or complains of.
func plan(t *testing.T, args ...string) (lines []string, output string) {
	var stdout, stderr strings.Builder
	status := cli.Main(t.Context(), append([]string{"plan", "-o", "json"}, args...), nil, &stdout, &stderr)
	type section []struct {
		Name, Repair string
		Changes      []struct{ Action, Name, State string }
		Problems     []any
		Unknown      []string
	}
	var plans struct{ DNSTargets, Routers section }
	if err := json.Unmarshal([]byte(stdout.String()), &plans); err != nil || status == 1 {
		t.Fatalf("exit status %d (%v):\n%s%s", status, err, &stdout, &stderr)
	}
	for _, one := range append(plans.DNSTargets, plans.Routers...) {
		for _, change := range one.Changes {
			lines = append(lines, fmt.Sprintf("%s: %s %s (%s)", one.Name, change.Action, change.Name, change.State))
		}
		if one.Repair != "" || len(one.Problems)+len(one.Unknown) > 0 {
			lines = append(lines, fmt.Sprint(one.Name, ": ", one.Repair, one.Problems, one.Unknown))
		}
	}
	slices.Sort(lines)
	return lines, stdout.String()
}

// BIND itself needs more than Go, so its zone goes to the reader that the backend uses.
func TestAZoneOpensWithNothingToWrite(t *testing.T) {
	forEachVersion(t, func(t *testing.T, samples string) {
		assembler, marks := txtmark.NewAssembler(zone, []string{zone}, nil), map[string]string{}
		for line := range strings.Lines(string(read(t, samples, "bind.zone"))) {
			rr, err := dns.NewRR(line)
			program.Must(t, err)
			name := strings.TrimSuffix(rr.Header().Name, ".")
			assembler.Add(txtmark.Record{Name: name, Type: rdata.Type(rr), Value: rdata.Value(rr), TTL: rr.Header().Ttl})
			if txtmark.IsMarkName(name) {
				marks[name] = rdata.Value(rr)
			}
		}
		entries, _ := assembler.Finish()
		written := map[string]string{}
		for _, entry := range entries {
			if !entry.Mark.IsZero() {
				name, err := txtmark.Name(entry.Name, zone, zone)
				program.Must(t, err)
				written[name] = txtmark.Text(entry)
			}
		}
		if len(marks) != 2 || !maps.Equal(written, marks) {
			t.Errorf("the marks %q would be written as %q", marks, written)
		}
	})
}

// pfSense's host overrides are read by PHP, which hands on each description as it is.
func TestMarksOfPfSensesHostOverridesOpenWhole(t *testing.T) {
	forEachVersion(t, func(t *testing.T, samples string) {
		var config struct {
			Descriptions []string `xml:"unbound>hosts>descr"`
		}
		program.Must(t, xml.Unmarshal(read(t, samples, "pfsense.xml"), &config))
		if len(config.Descriptions) < 2 {
			t.Errorf("found only %q", config.Descriptions)
		}
		for _, text := range config.Descriptions {
			if mark, err := ownership.ParseMark(text); err != nil || mark.Target != "pfsense" || mark.String() != text {
				t.Errorf("%q would be written as %q (%v)", text, mark, err)
			}
		}
	})
}
