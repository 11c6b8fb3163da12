package stored

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// sample is a file below testdata, and a text in it that shows the format.
type sample struct{ file, text string }

// both is for a format that db2c1f4 had, and later for one that came after it.
func both(file, text string) []sample {
	return append(later(file, text), sample{"db2c1f4/" + file, text})
}
func later(file, text string) []sample { return []sample{{"later/" + file, text}} }

// samplesOf is by the first cell of a row in docs/formats.md, without its link.
var samplesOf = map[string][]sample{
	"Portico's kinds, their status and their finalizers": both("cluster.yaml", "- portico.dev/records"),

	"Ownership marks":                    both("bind.zone", "portico/v1 "),
	"Marks on Cloudflare":                both("cloudflare.json", `"comment": "portico/v1 `),
	"Marks at a webhook provider":        both("webhook.json", "portico/v1 "),
	"Marks on pfSense's host overrides":  both("pfsense.xml", "target=pfsense"),
	"Marks on OPNsense's host overrides": append(both("opnsense-unbound.json", "portico/v1 "), both("opnsense-dnsmasq.json", "portico/v1 ")...),
	"Marks on Route 53":                  later("route53.json", "portico/v1 "),
	"Marks on Azure":                     later("azure.json", "portico/v1 "),
	"Marks on Google Cloud DNS":          later("google.json", "portico/v1 "),
	"Marks on HAProxy's and FRR's items": append(both("pfsense.xml", "item=http-80"), both("pfsense.xml", "item=192.0.2.21")...),
	"The installation's id in a mark":    later("bind.zone", " id="),

	"The ledger of a backend that stores no marks": later("state/ledger/*", `"version":1`),
	"The built-in server's records":                append(both("cluster.yaml", "portico-records-names-"), later("cluster.yaml", `{"version":2`)...),

	"What an IngressController remembers of its Service": both("cluster.yaml", "portico.dev/managed"),
	"An IngressController's last spec in force":          later("cluster.yaml", "lastSpec"),
	"An IngressController's admission policy":            later("cluster.yaml", ".nginx-guards"),
	"An IngressController's allow-list":                  later("cluster.yaml", "portico-ranges-"),
	"Who has a host and path":                            later("holders.json", `"version":1`),
	"A policy's admission objects":                       both("cluster.yaml", "portico.dev/exposure-policy"),
	"A ClusterDNS's original and last good text":         both("cluster.yaml", "state.json"),
	"Portico's sections of a Corefile":                   both("cluster.yaml", "# BEGIN portico zones v1"),

	"Logins":                      both("cluster.yaml", "portico-logins-"),
	"The state folder":            both("state/status/lab.json", "heldRemovals"),
	"What the files of `-f` held": later("state/files.json", "objects"),
	// Only a browser can open these.
	"Links to a view of the map, and its theme": {{"../../integration/map/links_test.go", "exposure=public"}},
}

var link = regexp.MustCompile(`\[([^]]*)\]\([^)]*\)`)

// firstCells returns those of the table in docs/formats.md that has this head.
func firstCells(t *testing.T, head string) (cells []string) {
	_, table, found := strings.Cut(string(read(t, "../../docs/formats.md")), "\n"+head+"\n")
	if !found {
		t.Fatalf("no table has the head %s", head)
	}
	table, _, _ = strings.Cut(table, "\n\n")
	for _, row := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		cells = append(cells, link.ReplaceAllString(strings.TrimSpace(strings.Split(row, "|")[1]), "$1"))
	}
	return cells
}

func TestEveryFormatHasASample(t *testing.T) {
	formats := firstCells(t, "| What | Where | Version |")
	if len(formats) != len(samplesOf) {
		t.Errorf("the page lists %d formats, and %d have samples", len(formats), len(samplesOf))
	}
	for _, format := range formats {
		if len(samplesOf[format]) == 0 {
			t.Errorf("%q has no sample", format)
		}
		for _, one := range samplesOf[format] {
			if files, _ := filepath.Glob(filepath.Join("testdata", one.file)); len(files) == 0 || !strings.Contains(string(read(t, files[0])), one.text) {
				t.Errorf("%s, the sample of %q, lacks %q", one.file, format, one.text)
			}
		}
	}
}

func TestEveryPathOfTheStateFolderHasASample(t *testing.T) {
	for _, cell := range firstCells(t, "| Path | Holds |") {
		for path := range strings.SplitSeq(strings.NewReplacer("`", "", "NAME", "*").Replace(cell), ", ") {
			if files, _ := filepath.Glob("testdata/*/state/" + path); len(files) == 0 {
				t.Errorf("%s has no sample", path)
			}
		}
	}
}
