package topology

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source"
)

// Front is a frontend of a Router's HAProxy on which an Ingress's host is mirrored.
type Front struct {
	Router object.Ref
	// PrimaryFrontend has only its name unless the Router's status lists it.
	v1alpha1.PrimaryFrontend

	Backend string
	// Refusal, when set, is why the Router selects the Ingress and does not mirror it. There is no frontend then.
	Refusal string
	DryRun  bool
	// Down is true if the Router reports a failure that leaves this frontend out of service.
	Down bool
	// Unseen is why the Router's status does not vouch for it.
	Unseen error
}

type mirroring struct {
	router   *v1alpha1.Router
	selector *haproxy.Selector
}

func (b *builder) indexRouters() {
	for _, router := range b.Routers {
		if selector, _ := haproxy.NewSelector(router); selector != nil { // The Router's conditions tell of an invalid one.
			b.mirrorings = append(b.mirrorings, mirroring{router, selector})
		}
	}
}

func (b *builder) addFronts(ingress *source.Ingress, claims map[string]*Claim) {
	for _, one := range b.mirrorings {
		namespace, err := b.NamespaceLabels(ingress.Ref.Namespace)
		if err != nil && one.selector.NeedsNamespaces() {
			for _, claim := range claims {
				claim.FrontsUnseen = err
			}
			continue
		}
		mirror := one.selector.Mirror(ingress, labels.Set(namespace))
		var fronts []Front
		if mirror.Refusal != "" {
			fronts = []Front{{Router: object.RefOf(object.Router, one.router), Refusal: mirror.Refusal}}
		}
		for _, name := range mirror.Frontends {
			fronts = append(fronts, b.front(one.router, name, mirror.Backend))
		}
		for _, host := range mirror.Hosts {
			claim := claims[canonical(host)]
			claim.Fronts = append(claim.Fronts, fronts...)
		}
	}
}

func (b *builder) front(router *v1alpha1.Router, name, backend string) Front {
	front, status := Front{Router: object.RefOf(object.Router, router), Backend: backend, DryRun: router.Spec.DryRun}, &router.Status
	i := slices.IndexFunc(status.Frontends, func(primary v1alpha1.PrimaryFrontend) bool { return primary.Name == name })
	if front.Name = name; i >= 0 {
		front.PrimaryFrontend = status.Frontends[i]
	}
	switch ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionHAProxyReady); {
	case ready == nil && b.FromFiles:
		front.Unseen = ErrNotInFiles
	case ready == nil || ready.ObservedGeneration != router.Generation:
		front.Unseen = errors.New("the operator has not reported on the Router's present spec")
	case ready.Status != metav1.ConditionTrue:
		front.Down, front.Unseen = i < 0 || ready.Reason == string(fault.ServiceDisabled), errors.New("the Router has HAProxyReady=False")
	case i < 0:
		front.Unseen = errors.New("the Router's status does not list it")
	case int(status.ProblemCount) > len(status.Problems):
		front.Unseen = fmt.Errorf("the Router's status lists only %d of its problems; `portico plan` shows all", len(status.Problems))
	}
	return front
}
