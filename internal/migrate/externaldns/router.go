package externaldns

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// filterSetting finds the variables and flags by which a provider narrows what it writes.
var filterSetting = regexp.MustCompile(`(?i)^[\w-]*(filter|exclu)[\w-]*`)

// router replaces a webhook provider with a Router, and refuses to drop the provider's own filters.
func (t *translation) router(lookup migrate.Lookup) {
	if t.spec.Router == nil {
		return
	}
	t.spec.Adopt.Unmarked = v1alpha1.AdoptUnmarkedIfIdentical // A provider cannot always store external-dns's marks on a router.
	t.toDo("Create the Router %s. If its DNS service is Dnsmasq, set router.service to Forwarder. "+
		"None of the provider's own settings is carried.", t.spec.Router.Name)
	pod := t.Deployment.Spec.Template.Spec
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		if isController(container) {
			continue
		}
		env, err := migrate.Container{Deployment: t.Deployment, Spec: container}.Environment(lookup)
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
