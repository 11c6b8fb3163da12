package store_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
)

const broken = "---\nkind: [\n"

func files(text string) *store.Files { return store.NewFiles(manifest.Parse("test.yaml", text)) }

func TestWhatCannotBeReadMakesItsKindIncomplete(t *testing.T) {
	query := widgetNames(false)
	query.ValidNames = true
	for name, test := range map[string]struct{ fields, listed, cause string }{
		"current":         {fields: "apiVersion: example.com/v1, kind: Widget, metadata: {name: a}", listed: "a"},
		"older":           {fields: "apiVersion: example.com/v1beta1, kind: Widget, metadata: {name: a}", listed: "a"},
		"another project": {fields: "apiVersion: example.org/v1, kind: Widget, metadata: {name: a}"},
		"unknown version": {fields: "apiVersion: example.com/v9, kind: Widget, metadata: {name: a}", cause: "use example.com/v1"},
		"misspelt":        {fields: "apiVersion: example.com/v1, kind: widget, metadata: {name: a}", cause: "write Widget"},
		"malformed":       {fields: "apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: 7", cause: "spec"},
		"bad name":        {fields: "apiVersion: example.com/v1, kind: Widget, metadata: {name: 'a,b'}", cause: "metadata.name"},
		"bad namespace":   {fields: "apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: a b}", cause: "metadata.namespace"},
		"generateName":    {fields: "apiVersion: example.com/v1, kind: Widget, metadata: {generateName: a}", cause: "metadata.name is needed"},
	} {
		t.Run(name, func(t *testing.T) {
			listed, status := store.List(t.Context(), store.OfFiles(files("---\n{"+test.fields+"}"), "portico-system"), query)
			if strings.Join(listed, " ") != test.listed {
				t.Errorf("listed %v", listed)
			}
			if (status.Knowledge == store.Incomplete) != (test.cause != "") || !strings.Contains(status.Cause(), test.cause) {
				t.Errorf("the status is %+v, want the cause %q", status, test.cause)
			}
		})
	}
}

func TestFilesAreReplacedInOneStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := store.OfFiles(files(service("web", "a")+service("db", "a")), "portico-system")
		defer background.Go(t.Context(), objects.Run)()
		plain, retained := services(store.Selection{}), services(store.Selection{Retain: true})
		feed := objects.Subscribe(plain, retained)
		wantEvents(t, feed, map[string]bool{"web": false, "db": false})

		objects.SetFiles(t.Context(), files(service("web", "b")+broken))
		wantObjects(t, objects, plain, store.Incomplete, "web=b")
		wantObjects(t, objects, retained, store.Incomplete, "db=a web=b")

		objects.SetFiles(t.Context(), files(service("web", "b")))
		wantObjects(t, objects, retained, store.Known, "web=b")
	})
}

func TestNamespacesAreImpliedUnlessAFileIsBroken(t *testing.T) {
	query := store.Reducing(store.Selection{Kind: store.Namespaces}, func(full *corev1.Namespace) string { return full.Labels[corev1.LabelMetadataName] })
	text := service("web", "a") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
	for text, want := range map[string][]string{text: {"shop", "apps"}, text + broken: {"shop"}} {
		if listed, _ := store.List(t.Context(), store.OfFiles(files(text), "portico-system"), query); !slices.Equal(listed, want) {
			t.Errorf("listed %v, want %v", listed, want)
		}
	}
}

func TestAnOmittedNamespaceCountsAsTheOperators(t *testing.T) {
	query := services(store.Selection{OperatorNamespace: true})
	const omitted = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}}\n"
	if listed, status := store.List(t.Context(), store.OfFiles(files(omitted+service("db", "a")), "own"), query); !slices.Equal(listed, []string{"web="}) {
		t.Errorf("listed %v, with %+v", listed, status)
	}
	if _, status := store.List(t.Context(), store.OfFiles(files(omitted+service("web", "a")), "apps"), query); !strings.Contains(status.Cause(), "already defined") {
		t.Errorf("two definitions give %+v", status)
	}
}

func TestTheNameOfAnObjectThatIsNotSelectedIsNotChecked(t *testing.T) {
	query := services(store.Selection{LabelSelector: "tier", ValidNames: true})
	text := service("web", "a") + "---\n{apiVersion: v1, kind: Service, metadata: {generateName: hook-}}\n"
	if listed, status := store.List(t.Context(), store.OfFiles(files(text), "own"), query); len(listed) != 1 || status.Knowledge != store.Known {
		t.Errorf("listed %v, with %+v", listed, status)
	}
}
