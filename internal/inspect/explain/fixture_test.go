package explain_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var must = program.Must

func shop(t testing.TB) string {
	text, err := os.ReadFile("testdata/shop.yaml")
	must(t, err)
	chain, key, err := cert.GenerateSelfSignedCertKey("*.home.example", nil, nil)
	must(t, err)
	return fmt.Sprintf("%s---\n{apiVersion: v1, kind: Secret, metadata: {name: good, namespace: shop}, stringData: {tls.crt: %q, tls.key: %q}}\n---\n",
		text, chain, key)
}

// edited replaces pairs of texts, of which the first must be there exactly once. An empty one appends the second.
func edited(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		switch before, after := pairs[i], pairs[i+1]; {
		case before == "":
			text += after + "\n---\n"
		case strings.Count(text, before) != 1:
			t.Fatalf("%q is not there exactly once", before)
		default:
			text = strings.Replace(text, before, after, 1)
		}
	}
	return text
}

// read takes the objects for a whole cluster, whose DNSTargets have published all that they plan.
func read(t testing.TB, text string) doctor.Source {
	files := store.NewFiles(manifest.Parse("test", text))
	if len(files.Errors) > 0 {
		t.Fatal(files.Errors)
	}
	objects := store.OfFiles(files, "portico-system")
	own := config.Load(t.Context(), objects)
	space, err := workspace.Open([]string{"-"}, t.TempDir())
	must(t, err)
	shared := &connect.Shared{Builtin: builtin.NewStorage(space.Records, nil), Ledgers: space.Ledgers}
	from := doctor.Source{Store: objects}
	for _, target := range own.SortedTargets() {
		preview := controller.NewPreview(t.Context(), controller.Prepare(target, own), shared, objects)
		for i, line := range preview.Lines {
			if line.State == plan.Pending && !target.Spec.DryRun {
				preview.Lines[i].State, preview.Lines[i].Stored, preview.Lines[i].After = plan.Published, *line.After, nil
			}
		}
		from.Previews = append(from.Previews, doctor.Preview{Target: target, Failure: preview.Failure, Problems: preview.Problems(), Lines: preview.Lines})
	}
	return from
}

func follow(t testing.TB, from doctor.Source, text string) *explain.Explanation {
	request, err := explain.ParseRequest(text)
	must(t, err)
	from.Host = request.Host
	return explain.Follow(doctor.Read(t.Context(), from, time.Now()), request)
}

// want demands the links that are neither fine nor absent, as "link Code" or "link state", and fragments in the facts and causes.
func want(t *testing.T, got *explain.Explanation, links string, fragments ...string) {
	t.Helper()
	var states []string
	var all strings.Builder
	for _, link := range got.Links {
		fmt.Fprintf(&all, "%s %s %s %v %v %v %v\n", link.Via, link.Step, link.State, link.Facts, link.Findings, link.Notes, link.Unseen)
		switch link.State {
		case explain.Broken:
			states = append(states, string(link.Step)+" "+string(link.Findings[0].Code))
		case explain.Unknown, explain.Skipped:
			states = append(states, string(link.Step)+" "+string(link.State))
		}
	}
	if strings.Join(states, ", ") != links {
		t.Errorf("got %q, want %q:\n%s", states, links, &all)
	}
	for _, fragment := range fragments {
		if !strings.Contains(all.String(), fragment) {
			t.Errorf("%q is not in:\n%s", fragment, &all)
		}
	}
}
