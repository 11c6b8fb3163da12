package externaldns

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// filterSetting finds the variables and flags by which a provider narrows what it writes.
var filterSetting = regexp.MustCompile(`(?i)^[\w-]*(filter|exclu)[\w-]*`)

// unboundTTL is what Unbound gives a host override without one.
const unboundTTL = time.Hour

func (t *translation) useOPNsense(device v1alpha1.DeviceEndpoint, env migrate.Environment) {
	endpoint := t.newRouter(device)
	t.firewall.Spec.OPNsense = endpoint
	t.useKeys(&endpoint.SecretRef, variableKey("apiKey", env, "OPNSENSE_API_KEY"), variableKey("apiSecret", env, "OPNSENSE_API_SECRET"))
}

func (t *translation) usePfSense(device v1alpha1.DeviceEndpoint, env migrate.Environment) {
	endpoint := t.newRouter(device)
	t.firewall.Spec.PfSense = endpoint
	keys := []secretKey{variableKey("password", env, "APP_PFSENSE_PASSWORD")}
	if user := variableKey("username", env, "APP_PFSENSE_USERNAME"); user.from.Text != "admin" || user.from.Secret != "" {
		keys = append(keys, user)
	}
	t.useKeys(&endpoint.SecretRef, keys...)
}

func (t *translation) newRouter(device v1alpha1.DeviceEndpoint) *v1alpha1.RouterEndpoint {
	t.firewall = &v1alpha1.Router{TypeMeta: migrate.TypeMeta("Router"), ObjectMeta: metav1.ObjectMeta{Name: t.name}}
	t.spec.Router = &v1alpha1.RouterBackend{Name: t.name}
	return &v1alpha1.RouterEndpoint{URL: device.URL, TLS: device.TLS}
}

// namedRouter takes the user's own Router, and returns the TTL that the provider's rows have.
func (t *translation) namedRouter(sent time.Duration) time.Duration {
	t.spec.Router = &v1alpha1.RouterBackend{Name: t.options.Router}
	if known, _ := t.sidecarProvider(); known != nil {
		return cmp.Or(known.ttl(sent), unboundTTL)
	}
	return cmp.Or(sent, unboundTTL)
}

// router refuses to drop the filters of the provider whose place the user's own Router takes.
func (t *translation) router() {
	if t.spec.Router == nil || t.firewall != nil {
		return
	}
	t.toDo("Create the Router %s. If its DNS service is Dnsmasq, set router.service to Forwarder. "+
		"None of the provider's own settings is carried.", t.spec.Router.Name)
	pod := t.Deployment.Spec.Template.Spec
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		if isController(container) {
			continue
		}
		env, err := t.environment(container)
		if err != nil {
			t.refuse("provider", fmt.Sprintf("the container %s may have a filter: %v", container.Name, err))
		}
		for _, word := range slices.Concat(slices.Sorted(maps.Keys(env)), container.Command, container.Args) {
			if setting := filterSetting.FindString(word); setting != "" {
				t.refuse("provider", fmt.Sprintf("%s of the container %s looks like a filter, which would be dropped", setting, container.Name))
			}
		}
	}
}

// checkRouter keeps the names of two providers, one of which may be for another place, from going to one router.
func checkRouter(all []*translation, router string) error {
	if router == "" {
		return nil
	}
	routed := slices.DeleteFunc(slices.Clone(all), func(t *translation) bool { return t.spec.Router == nil })
	switch {
	case len(routed) > 1:
		return fmt.Errorf("--router replaces one webhook provider, and %v each have one; name the Deployment that writes to the router", routed)
	case len(routed) == 0 && !slices.ContainsFunc(all, (*translation).failed):
		return fmt.Errorf("--router replaces a webhook provider, and none of %v has one; leave it out", all)
	}
	return nil
}
