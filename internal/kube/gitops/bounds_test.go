package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/repository"
)

func TestNoWayLeadsOutOfTheRepository(t *testing.T) {
	const (
		outside  = "== private/kustomization.yaml\nresources: [s.yaml]\n== private/s.yaml\n{apiVersion: v1, kind: Secret, metadata: {name: hidden}}\n"
		checkout = "== repo/.git/HEAD\n"
		argo     = "== repo/app.yaml\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {path: %s}}}\n"
		generate = "== repo/kustomization.yaml\nsecretGenerator: [{name: hidden, files: [../private/s.yaml]}]\n"
	)
	for _, files := range []string{
		checkout + "== repo/kustomization.yaml\nresources: [../private]\n",
		checkout + "== repo/kustomization.yaml\nresources: [base]\n== repo/base -> ../private\n",
		checkout + "== repo/s.yaml -> ../private/s.yaml\n",
		checkout + "== repo/folder -> ../private\n",
		checkout + "== repo/.folder -> ../private\n" + fmt.Sprintf(argo, ".folder"),
		generate,
	} {
		repository.Enter(t, outside+files)
		if set := gitops.Read(optionsOf("-f repo"), nil); len(set.Errors)+len(set.Unread) == 0 || strings.Contains(describe(set), "/hidden") {
			t.Errorf("%s gave\n%s", files, describe(set))
		}
		if set := gitops.Read(optionsOf("-f repo -f private"), nil); !strings.Contains(describe(set), "/hidden") {
			t.Errorf("%s, with the other folder named, gave\n%s", files, describe(set))
		}
	}
}

func TestWhatHidesManifestsIsNotWaivedForRemovals(t *testing.T) {
	for _, files := range []string{
		"== repo/.git/HEAD\n== repo/web.yaml -> ../web.yaml\n== web.yaml\n" + service,
		"== repo/kustomization.yaml\nnamespace: {{ .namespace }}\n",
		"== repo/web.yaml\n{apiVersion: 'ENC[AES256_GCM,data:a]', kind: 'ENC[AES256_GCM,data:b]', metadata: {}}\n",
	} {
		repository.Enter(t, files)
		set := gitops.Read(gitops.Options{Paths: []string{"repo"}, AllowUnread: true}, nil)
		if _, incomplete := manifest.NewClient(set, nil).OfKind(schema.GroupVersionKind{Kind: "Service"}, nil); incomplete == nil || len(set.Errors) > 0 {
			t.Errorf("%s gave\n%s", files, describe(set))
		}
	}
}

func repeated(count int, format string) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i, i+1)
	}
	return text
}

func TestWhatMultipliesEndsWithItsCause(t *testing.T) {
	const (
		twice   = "== k%d/kustomization.yaml\nresources: [../k%[2]d, ../k%[2]d]\n"
		named   = "---\n{apiVersion: v1, kind: Service, metadata: {name: s%d-%d}}\n"
		deploys = "== d%d/k.yaml\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k%[1]d}, " +
			"spec: {path: d%d, postBuild: {substitute: {A: 'x${A}${A}${A}${A}${A}${A}${A}${A}${A}${A}'}}}}\n"
	)
	for cause, files := range map[string]string{
		"uses over 5000 kustomizations": repeated(20, twice) + "== k20/kustomization.yaml\nresources: [s.yaml]\n== k20/s.yaml\n" + service,
		"repeats over 10000 objects":    repeated(8, twice) + "== k8/kustomization.yaml\nresources: [s.yaml]\n== k8/s.yaml\n" + repeated(50, named),
		"has failed 50 times":           repeated(6, twice) + "== k6/kustomization.yaml\nresources: [s.yaml]\n== k6/s.yaml\n" + service,
		"variables add over 4 MiB":      repeated(12, deploys) + "== d12/s.yaml\n" + service,
		"exceeding the limit": "== s.yaml\n" + service + "== kustomization.yaml\nresources: [s.yaml]\npatches: [{target: {name: web}, patch: '[" +
			repeated(30, "{op: copy, from: /metadata, path: /metadata/c%d-%d}, ") + "]'}]\n",
	} {
		repository.Enter(t, files)
		if got := fmt.Sprint(gitops.Read(optionsOf("-f ."), nil).Errors); !strings.Contains(got, cause) {
			t.Errorf("got %.500s, want %s", got, cause)
		}
	}
}
