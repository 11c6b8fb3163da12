package ingressnginx

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// configMap returns the data of the one that a flag names. ingress-nginx takes one that does not exist for empty.
func (t *translation) configMap(ctx context.Context, flag string) map[string]string {
	reference := t.take(flag, "")
	if reference == "" {
		return nil
	}
	namespace, name, found := strings.Cut(reference, "/")
	if !found {
		t.fail("--%s is %q. Write it as NAMESPACE/NAME.", flag, reference)
		return nil
	}
	var configMap corev1.ConfigMap
	switch err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap); {
	case apierrors.IsNotFound(err) && t.options.FromFiles:
		t.fail("ConfigMap %s is not in the files. Add it with another -f, or read from the cluster.", reference)
	case client.IgnoreNotFound(err) != nil:
		t.fail("Could not read ConfigMap %s: %v.", reference, err)
	}
	return configMap.Data
}

// readProxyProtocol takes its settings out of config, because they are a field of their own.
func (t *translation) readProxyProtocol(config map[string]string) {
	const switchKey, rangesKey = "use-proxy-protocol", "proxy-real-ip-cidr"
	on := nginx.IsOn(config[switchKey])
	delete(config, switchKey)
	if !on {
		return
	}
	ranges := nginx.Networks(config[rangesKey])
	delete(config, rangesKey)
	if len(ranges) == 0 {
		ranges = []string{"0.0.0.0/0"}
		t.toDo("Narrow publish.proxyProtocol.trustedRanges to the load balancer's. As now, anyone who reaches a pod can claim any address.")
	}
	t.spec.Publish.ProxyProtocol = &v1alpha1.ProxyProtocol{TrustedRanges: ranges}
}

func (t *translation) readConfig(config map[string]string) {
	if t.engine.NativeNginx {
		if len(config) > 0 {
			t.spec.Config = config
		}
		for _, use := range [][2]string{{"add-headers", "ConfigMap"}, {"proxy-set-headers", "ConfigMap"}, {"ssl-dh-param", "Secret"}} {
			if name := config[use[0]]; name != "" {
				t.keep = append(t.keep, use[1]+" "+name)
			}
		}
		return
	}
	// The comparison of the engines speaks for the access controls.
	controls := nginx.Engine{}.AccessSettings(config)
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(config)), func(key string) bool { return t.carry(key, config[key]) || slices.Contains(controls, key) })
	if len(rest) > 0 {
		t.lose("%s does not read these settings of the ConfigMap: %s.", t.engine.Title, strings.Join(rest, ", "))
	}
}
