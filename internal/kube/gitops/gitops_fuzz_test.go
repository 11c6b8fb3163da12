package gitops_test

import (
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// render takes the names and texts of files, in turn. It reads no others.
func render(root string, vars map[string]string, files ...string) manifest.Set {
	input := gitops.Input{Scan: func(string) []*gitops.File { return nil }}
	for pair := range slices.Chunk(files, 2) {
		file := manifest.File{Path: filepath.Join(root, pair[0]), Content: pair[1]}
		input.Files = append(input.Files, &gitops.File{File: file, Set: file.Written()})
	}
	return gitops.Render(gitops.Options{Paths: []string{root}, Vars: vars}, input).Set
}

// The value of --var stays text, whatever it holds.
func FuzzVar(f *testing.F) {
	f.Add("a: {b}\n---\n\"${B}\" $$ #")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			return
		}
		set := render(root, map[string]string{"A": value}, "web.yaml", `{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {a: "<${A}>"}}}`)
		var web corev1.Service
		if len(set.Objects) != 1 || set.Objects[0].Decode(&web) != nil || !maps.Equal(web.Annotations, map[string]string{"a": "<" + value + ">"}) {
			t.Errorf("%q gave %s", value, describe(set))
		}
	})
}

// offline fails each request, and notes it.
type offline struct{ asked []string }

func (o *offline) RoundTrip(request *http.Request) (*http.Response, error) {
	o.asked = append(o.asked, request.URL.String())
	return nil, errors.ErrUnsupported
}

// Whatever a kustomization and the objects of Flux or Argo CD say, nothing is fetched, and the result is the same each time.
func FuzzRepository(f *testing.F) {
	const flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, " +
		"spec: {path: ./apps, targetNamespace: b, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {A: x}}}}"
	const argo = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: {generators: [{list: {elements: [{p: apps}]}}], " +
		"template: {metadata: {name: '{{p}}'}, spec: {source: {path: '{{ .p }}', kustomize: {namePrefix: a-}}, destination: {namespace: b}}}}}"
	f.Add("resources: [web.yaml]\nnamespace: a\ncommonAnnotations: {a: '${A:=b} ${B/c/d} ${A:1:2} ${#A}'}", flux)
	f.Add("resources: [web.yaml]\npatches: [{target: {kind: Service}, patch: '[{op: add, path: /spec, value: {}}]'}]", argo)
	f.Add("resources: [web.yaml, 'http://127.0.0.1:1/a']\nconfigMapGenerator: [{name: c, literals: [a=b]}]\nhelmCharts: [{name: c}]", "")
	root, network, before := f.TempDir(), &offline{}, http.DefaultTransport
	f.Setenv("PATH", "") // So there is no git.
	http.DefaultTransport = network
	f.Cleanup(func() { http.DefaultTransport = before })
	f.Fuzz(func(t *testing.T, kustomization, deployer string) {
		files := []string{"apps/kustomization.yaml", kustomization, "apps/web.yaml", service, "cluster/apps.yaml", deployer}
		set := render(root, nil, files...)
		if first, second := describe(set), describe(render(root, nil, files...)); first != second || len(network.asked) > 0 {
			t.Fatalf("it asked for %q, and gave\n%s\nand then\n%s", network.asked, first, second)
		}
		if len(set.Objects)+len(set.Errors)+len(set.Unread)+len(set.Unlisted)+len(set.Passed) == 0 && !strings.Contains(kustomization, "delete") {
			t.Error("the Service is gone, and nothing says so")
		}
	})
}
