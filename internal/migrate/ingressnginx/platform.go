package ingressnginx

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// choosePlatform falls back on Generic, where all that is particular to a provider stays in annotations.
func (t *translation) choosePlatform(ctx context.Context, service *corev1.Service) v1alpha1.Platform {
	publish := &t.spec.Publish
	found := platform.Detect(service, "")
	var nodes corev1.NodeList
	if found == "" && publish.LoadBalancerClass == "" && t.reader.List(ctx, &nodes, client.Limit(1)) == nil && len(nodes.Items) > 0 {
		found = platform.Detect(service, nodes.Items[0].Spec.ProviderID)
	}
	switch {
	case found == "":
		t.toDo("Check publish.platform, which cannot change later. Nothing that could be read names one; --platform sets it.")
	case publish.ProxyProtocol != nil && !platform.Of(found).Proxy.IsOn(service.Annotations):
		t.toDo("Check publish.platform. It is Generic and not %s, because the PROXY protocol was switched on in a way of your own, which stays.", found)
	default:
		return found
	}
	return v1alpha1.PlatformGeneric
}

// readLoadBalancer moves into fields what the Service says in the platform's terms.
func (t *translation) readLoadBalancer(ctx context.Context, service *corev1.Service) {
	publish := &t.spec.Publish
	publish.LoadBalancerClass = *cmp.Or(service.Spec.LoadBalancerClass, new(""))
	publish.Platform = t.options.Platform
	if publish.Platform == "" {
		publish.Platform = t.choosePlatform(ctx, service)
	}
	row := platform.Of(publish.Platform)
	t.readScope(service, row)

	if service.Annotations[row.RangesKey] != "" {
		t.toDo("The allow-list stays on the Service, in %s. Edit it there.", row.RangesKey)
	} else {
		publish.AllowedSourceRanges = platform.SourceRanges(service)
	}

	if platform.Limits(platform.SourceRanges(service, row)) && !platform.NeedsNodePorts(row.Name, service) {
		t.toDo("The Service loses its node ports, which its allow-list does not guard. If something uses them, name them in publish.nodePorts.")
	}

	inFields := slices.Concat(slices.Collect(maps.Keys(row.Selects)), t.readAddresses(service, row))
	if !row.Proxy.InList {
		inFields = append(inFields, row.Proxy.Key)
	}
	maps.DeleteFunc(publish.Annotations, func(key, _ string) bool {
		field, _ := platform.AccessField(key) // Another platform's scope or allow-list stays on the Service as it is.
		return field != "" || slices.Contains(inFields, key)
	})
}

// readScope does not guess where the Service leaves its scope open, or asks in vain. Either guess could replace the load balancer.
func (t *translation) readScope(service *corev1.Service, row platform.Platform) {
	if len(row.Scopes) == 0 {
		return
	}
	scope := row.ScopeOf(service)
	if verdict := platform.Judge(row.Name, service, nil).ScopeVerdict; scope == "" || verdict.Enforcement == platform.NotEnforced {
		t.fail("The scope of Service %s is in doubt, so mend the Service first: %s.", service.Name, verdict.Reason)
	}
	t.spec.Publish.Scope = cmp.Or(scope, v1alpha1.ScopeInternal)
}

// readAddresses sets publish.addresses only where Portico would write exactly the annotations that the Service has,
// since any change may move the load balancer. It returns the annotations that the field then stands for.
func (t *translation) readAddresses(service *corev1.Service, row platform.Platform) []string {
	if rule := row.AddressFor(t.spec.Publish.Scope); rule != nil {
		addresses := object.SplitList(cmp.Or(service.Spec.LoadBalancerIP, service.Annotations[rule.Key]+","+service.Annotations[rule.KeyIPv6]))
		asked, ip, err := rule.Request(addresses)
		keys := slices.Collect(maps.Keys(asked))
		differs := func(key string) bool { return asked[key] != service.Annotations[key] }
		if err == nil && ip == service.Spec.LoadBalancerIP && !slices.ContainsFunc(keys, differs) {
			t.spec.Publish.Addresses = addresses
			return keys
		}
	}
	if ip := service.Spec.LoadBalancerIP; ip != "" {
		t.toDo("loadBalancerIP %s stays on the Service. publish.addresses is left out, because on %s it would ask in another way.", ip, row.Name)
	}
	return nil
}

// toolKeys are the labels and annotations that tools and controllers write. Portico must not hold them at one value.
var toolKeys = regexp.MustCompile(`^(([\w.-]+\.)?(helm\.sh|fluxcd\.io|argoproj\.io|pulumi\.com|cattle\.io)/|(app|kubectl)\.kubernetes\.io/|checksum/)`)

func userSet(entries map[string]string) map[string]string {
	own := maps.Clone(entries)
	maps.DeleteFunc(own, func(key, _ string) bool { return toolKeys.MatchString(key) || platform.WrittenByProvider(key) })
	return own
}
