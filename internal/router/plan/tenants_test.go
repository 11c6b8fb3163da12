package plan_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

func TestAGuestCannotDivertAPathOfTheHolder(t *testing.T) {
	w := newWorld(t)
	w.ingress("shop", "front", "shop.example").Rules[0].Paths[0].Text = "/"
	w.ingress("shop", "api", "shop.example", mirroring.BackendAnnotation, "green")
	w.want("create frontend/lan-shop-front-lab", "create frontend/lan-shop-api-lab")
	w.ingress("blog", "guest", "shop.example").Rules[0].Paths[0].Text = "/app/login"
	w.want("HostTaken guest")
}

func TestAGuestMovesWithTheHolderInOneSave(t *testing.T) {
	w := newWorld(t)
	holder := w.ingress("shop", "holder", "shop.example")
	w.ingress("blog", "guest", "shop.example")
	w.want("create frontend/lan-shop-holder-lab", "create frontend/lan-blog-guest-lab")
	w.Router.Spec.HAProxy.Ingresses.Backend = "green"
	w.want("update frontend/lan-shop-holder-lab", "update frontend/lan-blog-guest-lab")

	holder.Rules[0].Host = "moved.example"
	w.want("update frontend/lan-shop-holder-lab", "update frontend/lan-blog-guest-lab") // With the same rules, the guest holds the host now.
}

func TestABackendServesOneMode(t *testing.T) {
	w := newWorld(t)
	w.store(item.Frontend, map[string]string{"name": "sni", "status": "active", "type": "https"})
	w.Router.Spec.HAProxy.Ingresses.AllowedFrontends = []v1alpha1.HAProxyName{"sni"}
	onSNI := []string{mirroring.FrontendAnnotation, "sni", mirroring.BackendAnnotation, "green"}
	w.ingress("shop", "tls", "shop.example", onSNI...)
	w.ingress("blog", "plain", "blog.example", mirroring.BackendAnnotation, "green")
	w.want("create frontend/sni-shop-tls-lab", "FrontendUnusable plain")

	w.Objects.Ingresses[1].Annotations = nil
	w.want("create frontend/lan-blog-plain-lab")
	w.Objects.Ingresses[1].Annotations = []string{mirroring.BackendAnnotation, "green"}
	w.want("FrontendUnusable plain")

	// The only user of a backend may change over.
	w.Objects.Ingresses = nil
	w.ingress("shop", "tls", "shop.example", mirroring.BackendAnnotation, "green")
	w.apply(w.decide().Due(item.HAProxy))
	w.want("create frontend/lan-shop-tls-lab")
}

func TestRulesThatMultiplyAreRefused(t *testing.T) {
	w := newWorld(t)
	wildcards := w.ingress("shop", "wildcards", "*.example")
	w.want("create frontend/lan-shop-wildcards-lab")
	hosts := w.ingress("shop", "hosts", "first.example")
	for i := range 100 {
		wildcards.Rules = append(wildcards.Rules, wildcards.Rules[0])
		hosts.Rules = append(hosts.Rules, haproxy.Rule{Host: fmt.Sprintf("app%d.example", i), Fallback: true})
	}
	w.want("create frontend/lan-shop-hosts-lab", "InvalidDefinition wildcards")
}
