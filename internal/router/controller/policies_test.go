package controller

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/router/item"
)

// newMirror runs a Router that has mirrored the Ingresses shop and blog of the namespace guest.
func newMirror(t *testing.T) *rig {
	r := newRig(t)
	r.firewall.Edit(item.Key{Kind: item.Neighbor, Name: "metallb"}, nil)
	r.firewall.Edit(item.Key{Kind: item.Frontend, Name: "a"}, item.RowOf(map[string]string{"name": "a", "status": "active", "type": "http"}))
	r.firewall.Edit(item.Key{Kind: item.Backend, Name: "b"}, item.RowOf(map[string]string{"name": "b"}))
	r.putRouter("fw", "owner: lab, haproxy: {ingresses: {frontends: [a], backend: b}}")
	r.putNamespace("guest", "guest")
	r.putHost("guest", "shop")
	r.putHost("guest", "blog")
	r.run()
	r.wantItems(settled, bothMirrored)
	return r
}

const bothMirrored = "a a-guest-blog-lab a-guest-shop-lab b"

func (r *rig) putNamespace(name, team string) {
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {team: %s}}}`, name, team))
}

func (r *rig) putHost(namespace, name string) {
	r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: %s, name: %s}, spec: {rules: [{host: %[2]s.example}]}}`,
		namespace, name))
}

func (r *rig) reserve(action string) {
	r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: teams},
  spec: {action: %s, hosts: [{domains: [shop.example], namespaceSelector: {matchLabels: {team: shop}}}]}}`, action))
}

func TestTheMirrorObeysReservedHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newMirror(t)
		r.reserve("Warn")
		r.wantItems(time.Minute, bothMirrored)
		r.reserve("Deny")
		r.wantItems(time.Minute, "a a-guest-blog-lab b")
		if events := strings.Join(r.Events("shop"), " "); !strings.Contains(events, "HostReserved") || strings.Contains(events, "PolicyUnknown") {
			t.Errorf("the Events are %s", events)
		}

		r.putNamespace("guest", "shop")
		r.wantItems(settled, bothMirrored)
		r.putNamespace("guest", "guest")
		r.wantItems(time.Minute, "a a-guest-blog-lab b")

		// The older Ingress, which is no longer mirrored, does not keep the host from its owner.
		r.putNamespace("owner", "shop")
		r.putHost("owner", "shop")
		r.wantItems(settled, "a a-guest-blog-lab a-owner-shop-lab b")
	})
}

func TestTheMirrorStaysWhileThePolicyCannotBeJudged(t *testing.T) {
	for _, resource := range []string{"exposurepolicies", "namespaces"} {
		synctest.Test(t, func(t *testing.T) {
			r := newMirror(t)
			r.Forbid(resource)
			r.reserve("Deny")
			r.wantItems(time.Minute, bothMirrored)
			r.putHost("guest", "www.shop")
			r.wantItems(time.Minute, bothMirrored)
			r.Allow(resource)
			r.wantItems(5*time.Minute, "a a-guest-blog-lab b")
		})
	}
}
