//go:build soak

package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// TestEpisodesOnFiles has those for which `portico run -f` will do.
func TestEpisodesOnFiles(t *testing.T) {
	begin(t)
	for name, play := range map[string]func(*onFiles){
		"twins": twins, "tenants": tenants, "builtin": builtinTenants, "kinds": impliedKinds, "annotations": annotations,
		"cut-file": cutFile, "emptied-file": emptiedFile, "pending-edit": pendingEdit, "passwords": wrongPasswords, "urls": credentialsInURLs,
	} {
		t.Run(name, func(t *testing.T) { play(newEpisode(&harness.Sandbox{TB: t}).install("")) })
	}
}

// onFiles is an episode with one installation, whose objects are in a folder.
type onFiles struct {
	*episode

	installation, folder, stateFolder string
}

func (e *episode) install(installation string) *onFiles {
	return &onFiles{episode: e, installation: installation, folder: e.TempDir(), stateFolder: e.TempDir()}
}

func (e *onFiles) flags() []string { return []string{"-f", e.folder, "--state-dir", e.stateFolder} }

func (e *onFiles) operate() *program.Process { return e.start(e.flags()...) }

func (e *onFiles) path(file string) string { return filepath.Join(e.folder, file+".yaml") }

// write replaces a file at one stroke. It looks old, so that an operator that starts need not wait for it.
func (e *onFiles) write(file string, documents ...string) {
	hidden, past := filepath.Join(e.folder, ".new"), time.Now().Add(-time.Hour)
	harness.Must(e, os.WriteFile(hidden, []byte("---\n"+strings.Join(documents, "\n---\n")+"\n"), 0o600))
	harness.Must(e, errors.Join(os.Chtimes(hidden, past, past), os.Rename(hidden, e.path(file))))
}

// writeTarget takes fields of the spec, and the objects that they refer to.
func (e *onFiles) writeTarget(fields string, others ...string) {
	e.write("target", append(others, fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: %s},
  spec: {owner: homelab, domains: [%s], trustedNamespaces: [%s], deleteAfter: 0s, %s}}`, targetName, zone, trustedNamespace, fields))...)
}

func secret(data string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {" + data + "}}"
}

func (e *onFiles) useBIND(server *bind.Server, fields string) {
	e.byHand(e.zone.ForeignEdit, func() {}) // What the zone has so far.
	e.writeTarget(fmt.Sprintf("rfc2136: {server: %q, tsig: {keyName: %s, secretRef: {name: login}}}, %s",
		e.relay(server, e.installation), server.KeyName, fields), secret(fmt.Sprintf("secret: %q", server.Secret)))
}

func (e *onFiles) useBuiltin() {
	e.zone.Builtin, e.untapped = true, true
	e.read = func() (records []model.Record, err error) {
		paths, err := filepath.Glob(filepath.Join(e.stateFolder, "records", "names-*.json"))
		for _, path := range paths {
			text, readErr := os.ReadFile(path)
			var parseErr error
			records, parseErr = appendDocument(records, text)
			err = errors.Join(err, readErr, parseErr)
		}
		return records, err
	}
	e.writeTarget("builtin: {}")
}

func (e *onFiles) statusPath() string {
	return filepath.Join(e.stateFolder, "status", targetName+".json")
}

func (e *onFiles) status() (status v1alpha1.DNSTargetStatus) {
	text, err := os.ReadFile(e.statusPath())
	if !errors.Is(err, fs.ErrNotExist) && e.check(err) {
		e.scan("the status", string(text))
		e.check(json.Unmarshal(text, &status))
	}
	return status
}

func (e *onFiles) untilCondition(want string) {
	e.Helper()
	e.until(targetName, want, func() bool { return harness.HasCondition(e.status().Conditions, want) })
}

// manifest returns a claim's object, given the fields after its metadata.
func manifest(apiVersion string, claim *model.Claim, fields string, args ...any) string {
	annotations, _ := json.Marshal(claim.Annotations) //nolint:errchkjson // Strings cannot fail.
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, annotations: %s}, %s}",
		apiVersion, claim.Kind, claim.Namespace, claim.Object, annotations, fmt.Sprintf(fields, args...))
}

func ingress(claim *model.Claim, addresses ...string) string {
	return manifest("networking.k8s.io/v1", claim, `spec: {ingressClassName: lan, rules: [{host: %q}]}, status: {loadBalancer: {ingress: [{ip: "%s"}]}}`,
		claim.Host, strings.Join(addresses, `"}, {ip: "`))
}

// create gives a claim's Ingress a new address, and a file of its own.
func (e *onFiles) create(claim *model.Claim) (address string) {
	claim.Installation = e.installation
	address = e.ask(claim, e.newAddress())
	e.write(claim.Object, ingress(claim, address))
	return address
}

// createRecord does the same for a DNSEndpoint.
func (e *onFiles) createRecord(claim *model.Claim, recordType, value string) string {
	claim.Kind = "DNSEndpoint"
	e.write(claim.Object, manifest("externaldns.k8s.io/v1alpha1", claim, "spec: {endpoints: [{dnsName: %q, recordType: %s, targets: [%q]}]}",
		claim.Host, recordType, e.ask(claim, value)))
	return value
}

// catchUp returns once Portico has acted on the files that were written before.
func (e *onFiles) catchUp() {
	claim := e.newClaim(appsNamespace, fmt.Sprint("marker-", e.draw.Uint32()))
	e.untilPublished(claim.Host, e.create(claim))
}
