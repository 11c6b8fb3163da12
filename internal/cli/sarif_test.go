package cli_test

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const withExternalIP = "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: shop}, spec: {externalIPs: [192.0.2.1]}}\n---\n" +
	"{apiVersion: v1, kind: Service, metadata: {name: b, namespace: shop}, spec: {externalIPs: [192.0.2.1]}}\n"

func TestSARIFAlwaysHasALocation(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	harness.Must(t, err)
	for _, name := range []string{"repo/.git/HEAD", "repo/ci/a b#1.yaml", "repo/apps/x.yaml", "repo/c:d.yaml", "plain/sub/x.yaml", "out side.yaml"} {
		harness.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755))
		harness.Must(t, os.WriteFile(filepath.Join(top, name), []byte(withExternalIP), 0o600))
	}
	harness.Must(t, os.Symlink("../apps/x.yaml", filepath.Join(top, "repo/ci/link.yaml")))
	for _, test := range []struct{ from, path, want string }{
		{"repo/ci", "-", "stdin/Service/shop/a"},
		{"repo/ci", "a b#1.yaml", "ci/a%20b%231.yaml"},
		{"repo/ci", "../apps", "apps/x.yaml"},
		{"repo/ci", "link.yaml", "apps/x.yaml"},
		{"repo/ci", filepath.Join(top, "repo/apps/x.yaml"), "apps/x.yaml"},
		{"repo", "c:d.yaml", "./c:d.yaml"},
		{".", "repo/apps/x.yaml", "apps/x.yaml"},
		{"plain", "./sub/x.yaml", "sub/x.yaml"},
		{"repo", "../out side.yaml", (&url.URL{Scheme: "file", Path: top}).String() + "/out%20side.yaml"},
	} {
		t.Chdir(filepath.Join(top, test.from))
		result := harness.Command(t, withExternalIP, "doctor", "-o", "sarif", "-f", test.path, "--state-dir", t.TempDir())
		result.Want(t, 2, `"$schema"`, `"fullDescription"`)
		var log struct {
			Runs []struct {
				Results []struct {
					PartialFingerprints struct{ PrimaryLocationLineHash string }
					Locations           []struct {
						PhysicalLocation struct {
							ArtifactLocation struct{ URI string }
							Region           struct{ StartLine int }
						}
					}
				}
			}
		}
		harness.Must(t, json.Unmarshal([]byte(result.Stdout), &log))
		results := log.Runs[0].Results
		if got := results[0].Locations[0].PhysicalLocation; got.ArtifactLocation.URI != test.want || got.Region.StartLine != 1 {
			t.Errorf("%s from %s is at %+v, want %s", test.path, test.from, got, test.want)
		}
		if line := results[1].Locations[0].PhysicalLocation.Region.StartLine; test.path != "-" && line != 3 {
			t.Errorf("the second object of %s is at line %d", test.path, line)
		}
		if results[0].PartialFingerprints == results[1].PartialFingerprints {
			t.Errorf("two findings have the fingerprint %q", results[0].PartialFingerprints)
		}
	}
}
