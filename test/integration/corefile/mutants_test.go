//go:build integration && linux

package corefile_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/coredns"
)

// Each batch has a network namespace, so that they can wait for CoreDNS side by side.
const batchSize = 130

// The seed is fixed, since another may yet find a quirk that has nothing to do with the change at hand.
// COREFILE_SEED picks others.
func TestMutatedDefaultsAgree(t *testing.T) {
	t.Parallel()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("COREFILE_SEED"), "1"), 10, 64)
	must(t, err)
	for batch, version := range []string{"1.15.0", "1.15.0", "1.15.0", "1.15.0", "1.8.4"} {
		t.Run(fmt.Sprint("batch", batch), func(t *testing.T) {
			t.Parallel()
			find := coredns.Path
			if version != corefile.Newest.String() {
				find = func(t testing.TB) string { return oldCoreDNS(t, version) }
			}
			m := newMutator(t) // Outside the namespace, this fetches the source that it reads inside.
			m.Rand = rand.New(rand.NewPCG(seed, uint64(batch)))
			if p := isolated(t, find); p != nil {
				compareBatch(t, p, m, version)
			}
		})
	}
}

func oldCoreDNS(t testing.TB, version string) string {
	folder, err := assets.Conda([]string{"coredns=" + version}, "coredns")
	if errors.Is(err, assets.ErrMissing) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
	return filepath.Join(folder, "coredns")
}

var mounted = map[string]string{
	"NodeHosts": "10.0.0.2 node-1\n",
	"zone":      "@ 60 IN SOA ns hostmaster 1 60 60 60 60\nnas 60 IN A 192.0.2.9\n",
}

func contextOf(t *testing.T, version, port string) corefile.Context {
	var spec corev1.PodSpec
	must(t, yaml.UnmarshalStrict([]byte(`
dnsPolicy: Default
containers:
- name: coredns
  image: registry.example/coredns:v`+version+`
  livenessProbe: {httpGet: {path: /health, port: 8080}}
  readinessProbe: {httpGet: {path: /ready, port: 8181}}
  volumeMounts: [{name: config, mountPath: /etc/coredns}]
volumes: [{name: config, configMap: {name: coredns}}]`), &spec))
	var service corev1.Service
	must(t, yaml.UnmarshalStrict([]byte(`spec: {clusterIP: 10.96.0.10, ports: [{port: 53, targetPort: `+port+`}]}`), &service))
	configMap := corev1.ConfigMap{Data: mounted}
	configMap.Name = "coredns"
	return corefile.ContextOf(&spec, []corev1.Service{service}, []netip.Addr{netip.MustParseAddr(podAddress)}, []corev1.ConfigMap{configMap})
}

// verdict is the checks' answer to whether a file serves the cluster.
type verdict string

const (
	passed  verdict = "passed"
	warned  verdict = "warned of"
	refused verdict = "refused"
)

// verdictOf passes over the warnings that do not say that queries may fail, which would else hide a miss.
// So it passes whatever the command does, which exits with 2 for any finding.
func verdictOf(findings []corefile.Finding) verdict {
	switch {
	case len(corefile.Blocking(findings, corefile.Warnings())) > 0:
		return refused
	case len(corefile.Blocking(findings, []corefile.Code{corefile.MissingReload, corefile.NoEffect, corefile.StrayBrace})) > 0:
		return warned
	}
	return passed
}

func compareBatch(t *testing.T, p *pod, m *mutator, version string) {
	for name, text := range mounted {
		p.write(t, map[string]string{"/etc/coredns/" + name: text})
	}
	defaults, err := filepath.Glob("../../../internal/clusterdns/corefile/testdata/stock/*")
	must(t, err)
	counts := map[string]int{}
	for i := range batchSize {
		stock, err := os.ReadFile(defaults[i%len(defaults)])
		must(t, err)
		port, _, _ := strings.Cut(strings.TrimPrefix(string(stock), ".:"), " ")
		text, c := m.mutate(string(stock), port), contextOf(t, version, port)
		alone, bare := corefile.Check(text, c), corefile.Check(text, corefile.Context{})
		c.Previous = string(stock)
		findings := corefile.Check(text, c)
		verdicts := []verdict{verdictOf(findings), verdictOf(alone)}
		// Only the file in force says which domain the kubelets give to pods.
		if domain := corefile.ClusterDomain(text, c); domain != "" && domain != "cluster.local" {
			verdicts = verdicts[:1]
		}

		var patience time.Duration
		if slices.Contains(verdicts, passed) {
			patience = 30 * time.Second
		}
		failure := p.run(t, text, port, patience)
		switch {
		case failure == nil && slices.Contains(verdicts, refused), failure != nil && slices.Contains(verdicts, passed):
			t.Errorf("CoreDNS %s says %v, and the checks say %v, or without the file in force %v, of\n%s", version, failure, findings, alone, text)
		case failure == nil && version == corefile.Newest.String() && verdictOf(bare) == refused:
			t.Errorf("CoreDNS %s works, and the checks say %v of this text alone:\n%s", version, bare, text)
		case failure == nil:
			counts["working, "+string(verdicts[0])]++
		case !errors.Is(failure, errSilent):
			counts["failing, "+string(verdicts[0])]++
		}
	}
	t.Logf("CoreDNS %s: %v", version, counts)
	// Checks that warned of everything would agree with any outcome.
	if counts["working, passed"] < batchSize/10 || counts["failing, refused"] < batchSize/4 || counts["working, warned of"] > batchSize/8 {
		t.Error("the outcomes are one-sided, or too many are only warned of")
	}
}
