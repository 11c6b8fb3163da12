package fromkpc

import (
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func decode[T any](t *testing.T, document string) (value T) {
	t.Helper()
	program.Must(t, yaml.Unmarshal([]byte(document), &value))
	return value
}

// readInput reads manifests as if they were a whole cluster. A document of the kind Options holds the user's choices.
func readInput(t *testing.T, path string) (source Source, options Options) {
	t.Helper()
	text, err := os.ReadFile(path)
	program.Must(t, err)
	var ingresses []networkingv1.Ingress
	stores := map[migrate.Store]map[string]string{}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		switch meta := decode[metav1.PartialObjectMetadata](t, document); meta.Kind {
		case "Options":
			options = decode[Options](t, document)
		case "Deployment":
			source.Deployments = append(source.Deployments, decode[appsv1.Deployment](t, document))
		case "Ingress":
			ingresses = append(ingresses, decode[networkingv1.Ingress](t, document))
		case "ConfigMap":
			stores[migrate.ConfigMap(meta.Namespace, meta.Name)] = decode[corev1.ConfigMap](t, document).Data
		case "Secret":
			stores[migrate.Secret(meta.Namespace, meta.Name)] = decode[corev1.Secret](t, document).StringData
		}
	}
	source.Ingresses = func() ([]networkingv1.Ingress, error) { return ingresses, nil }
	source.Lookup = func(store migrate.Store) (map[string]string, error) {
		if data, found := stores[store]; found {
			return data, nil
		}
		return nil, migrate.ErrAbsent
	}
	options.Namespace = "portico-system"
	return source, options
}

// Every password in the inputs begins with "hush".
func TestImport(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		results, err := Import(readInput(t, input))
		program.Must(t, err)
		var documents []string
		add := func(document []byte, err error) {
			program.Must(t, err)
			documents = append(documents, string(document))
		}
		for _, result := range results {
			add(yaml.Marshal(result))
			for _, object := range result.Objects {
				add(yaml.Marshal(object))
			}
		}
		got := strings.Join(documents, "---\n")
		if strings.Contains(got, "hush") {
			t.Errorf("a password is in:\n%s", got)
		}
		return got
	})
}
