package claim_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source/keys"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// example is some objects, and what they ask of the DNSTarget lan.
type example struct {
	// spec holds further fields of that target.
	spec    string
	objects []string
	// want has a line for each claim, such as "app.example A 192.0.2.1", with "!Reason" after it for each problem.
	want []string
}

func check(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, example := range examples {
		t.Run(name, func(t *testing.T) {
			got := lines(read(t, example.spec, example.objects...))
			if want := slices.Sorted(slices.Values(example.want)); !slices.Equal(got, want) {
				t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
			}
		})
	}
}

func of(items ...string) []string { return items }

func load(t *testing.T, spec string, objects ...string) (*store.Store, *config.Snapshot) {
	t.Helper()
	target := `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: home, domains: [example], builtin: {}, ` + spec + `}}`
	text := "---\n" + strings.Join(append([]string{target}, objects...), "\n---\n")
	files := store.OfFiles(store.NewFiles(manifest.Parse("test", text)), "portico-system")
	if err := files.Reload(t.Context(), kinds.Queries.Needs(slices.Collect(maps.Keys(kinds.Queries))...)...); err != nil {
		t.Fatal(err)
	}
	return files, config.Load(t.Context(), files)
}

// read joins the results of all objects, of the selected kinds or not.
func read(t *testing.T, spec string, objects ...string) (all claim.Result) {
	t.Helper()
	files, own := load(t, spec, objects...)
	selector, err := claim.NewSelector(own.Targets["lan"])
	if err != nil {
		t.Fatal(err)
	}
	selector.ReportAnnotations(keys.ReadersOf(own.SortedTargets()))
	if mirrored := own.Targets["lan"].Spec.Mirrored; mirrored != nil {
		if err := selector.Mirror(claim.MirroringOf(mirrored, own.Routers[mirrored.Router])); err != nil {
			t.Fatal(err)
		}
	}
	files.Read(func(stored store.View) {
		view := kinds.Queries.In(stored)
		for kind := range kinds.Queries {
			for claimant := range view.All(kind) {
				result := selector.Claims(claimant, view)
				all.Claims, all.Problems, all.Read = append(all.Claims, result.Claims...), append(all.Problems, result.Problems...), append(all.Read,
					result.Read...)
				all.PartlyRead = all.PartlyRead || result.PartlyRead
			}
		}
	})
	return all
}

func lines(result claim.Result) (lines []string) {
	for _, claimed := range result.Claims {
		line := strings.TrimSpace(claimed.Name + " " + claimed.Records.String())
		for _, problem := range claimed.Problems {
			line += " !" + string(problem.Reason)
		}
		lines = append(lines, line)
	}
	for _, problem := range result.Problems {
		lines = append(lines, fmt.Sprintf("%q !%s", problem.Name, problem.Reason))
	}
	slices.Sort(lines)
	return lines
}

// ingress returns one that claims <name>.example at 192.0.2.1. meta holds further fields of its metadata.
func ingress(name, meta string) string {
	return ingressWith(name, meta, "rules: [{host: "+name+".example}]")
}

func ingressWith(name, meta, spec string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, %s}, spec: {%s},
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`, name, meta, spec)
}

// annotated returns the Ingress app, with these annotations.
func annotated(annotations string) []string {
	return of(ingress("app", "annotations: {"+annotations+"}"))
}

const app = "app.example A 192.0.2.1"
