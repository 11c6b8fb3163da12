package externaldns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

// releases is what external-dns's own chart, or app-template, makes of some values, as far as an import reads it.
type releases struct {
	deployments []appsv1.Deployment
	stores      map[migrate.Store]map[string]string
	// unknown says, by NAMESPACE/NAME, why a Deployment is only a placeholder.
	unknown map[string]error
}

func releasesOf(charts []manifest.Chart) releases {
	all := releases{stores: map[migrate.Store]map[string]string{}, unknown: map[string]error{}}
	for _, chart := range charts {
		encoded, _ := json.Marshal(chart.Values) // They were decoded from JSON.
		if chart.Name != programName && !strings.Contains(string(encoded), "/external-dns/external-dns") {
			continue
		}
		made, err := all.render(chart, encoded)
		if err != nil {
			made.Name, made.Namespace = chart.Release, cmp.Or(made.Namespace, chart.Namespace)
			made.Spec.Template.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: programName}}}
			all.unknown[migrate.Qualified(made.Namespace, made.Name)] = fmt.Errorf(
				"%w, so its flags are unknown; import from the cluster, or give another -f with the output of: %s", err, chart.Supply)
		}
		all.deployments = append(all.deployments, made)
	}
	return all
}

func (r releases) render(chart manifest.Chart, encoded []byte) (appsv1.Deployment, error) {
	switch {
	case chart.Name == appTemplate:
		made, err := appDeployment(chart, encoded)
		return made, cmp.Or(chart.Unknown, err)
	case !isOwnChart(chart):
		return appsv1.Deployment{}, errors.New("its chart is not external-dns's own")
	}
	values := chartValues{Sources: []string{"service", "ingress"}, Policy: "upsert-only", Registry: "txt"}
	err := cmp.Or(chart.Unknown, values.decode(encoded))
	made := values.deployment(chart)
	if err == nil {
		values.addStores(made, r.stores)
	}
	return made, err
}

// isOwnChart goes by the version, since Bitnami's has the same name and other values.
func isOwnChart(chart manifest.Chart) bool {
	release, err := version.ParseGeneric(chart.Version)
	return chart.Name == programName && !strings.Contains(chart.Supply, "bitnami") && (err != nil || release.Major() == 1)
}

// before looks among what the charts make first.
func (r releases) before(lookup migrate.Lookup) migrate.Lookup {
	return func(store migrate.Store) (map[string]string, error) {
		if data, made := r.stores[store]; made {
			return data, nil
		}
		return lookup(store)
	}
}
