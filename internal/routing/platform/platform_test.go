package platform_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

func TestPlatformsAreTheCRDsEnum(t *testing.T) {
	enginetest.WantEnum(t, "spec.publish.platform", platform.Names())
}

func TestSetScopeOverridesEverySpelling(t *testing.T) {
	for _, row := range platform.All {
		for _, spelling := range row.Scopes {
			annotations := map[string]string{spelling.Key: spelling.Internal[len(spelling.Internal)-1]}
			if got := row.AnnotatedScope(annotations); got != v1alpha1.ScopeInternal {
				t.Errorf("%s reads %v as %s", row.Name, annotations, got)
			}
			for _, scope := range []v1alpha1.PublishScope{v1alpha1.ScopeExternal, v1alpha1.ScopeInternal} {
				row.SetScope(annotations, scope)
				if row.AnnotatedScope(annotations) != scope {
					t.Errorf("%s does not read %v as %s", row.Name, annotations, scope)
				}
			}
		}
	}
}

func TestProxySwitchKeepsOtherItems(t *testing.T) {
	for _, row := range platform.All {
		if row.Proxy.Key == "" {
			continue
		}
		annotations := map[string]string{}
		if row.Proxy.InList {
			annotations[row.Proxy.Key] = "other=1"
		}
		for _, on := range []bool{true, false} {
			row.Proxy.Switch(annotations, on)
			if row.Proxy.IsOn(annotations) != on || slices.Contains(object.SplitList(annotations[row.Proxy.Key]), "other=1") != row.Proxy.InList {
				t.Errorf("%s, switched to %t: %v", row.Name, on, annotations)
			}
		}
	}
}

func TestAddressRequest(t *testing.T) {
	two := []string{"192.0.2.1", "2001:db8::1"}
	for _, c := range []struct {
		rule        platform.Address
		addresses   []string
		annotations map[string]string
		ip, err     string
	}{
		{addresses: two[:1], ip: "192.0.2.1"},
		{addresses: two, err: "give only one address"},
		{addresses: []string{"lb.example"}, err: "lb.example must be an IP address"},
		{rule: platform.Address{Key: "k"}, addresses: two, annotations: map[string]string{"k": "192.0.2.1,2001:db8::1"}},
		{rule: platform.Address{Key: "4", KeyIPv6: "6"}, addresses: two, annotations: map[string]string{"4": two[0], "6": two[1]}},
		{rule: platform.Address{Key: "k", IDPrefix: "lb-"}, addresses: two, err: "192.0.2.1 must be an ID that starts with lb-"},
	} {
		annotations, ip, err := c.rule.Request(c.addresses)
		if !maps.Equal(annotations, c.annotations) || ip != c.ip || (err != nil) != (c.err != "") || (err != nil && err.Error() != c.err) {
			t.Errorf("%+v: got %v, %q, %v", c, annotations, ip, err)
		}
	}
}

func TestAllowListsPutTheFieldFirst(t *testing.T) {
	azure := platform.Of(v1alpha1.PlatformAzure)
	service := &corev1.Service{Spec: corev1.ServiceSpec{LoadBalancerSourceRanges: []string{" 192.0.2.0/24"}}}
	service.Annotations = map[string]string{azure.RangesKey: "10.0.0.0/8", corev1.AnnotationLoadBalancerSourceRangesKey: "a, b,"}
	var ranges [][]string
	for _, list := range platform.AllowLists(service, azure) {
		ranges = append(ranges, list.Ranges)
	}
	if got, want := fmt.Sprint(ranges), "[[192.0.2.0/24] [a b] [10.0.0.0/8]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNewlyAllowed(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", "0.0.0.0/0", "[]"}, // No list lets everyone in already.
		{"10.0.0.0/8", "10.1.0.0/16, 10.0.0.0/7, 192.0.2.0/24", "[10.0.0.0/7 192.0.2.0/24]"},
		{"0.0.0.0/0", "::/0", "[::/0]"},
		{"unparsed", "unparsed, 10.0.0.0/8", "[10.0.0.0/8]"},
	} {
		if got := fmt.Sprint(platform.NewlyAllowed(object.SplitList(c.before), object.SplitList(c.after))); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
