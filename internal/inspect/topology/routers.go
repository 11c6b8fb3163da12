package topology

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// Frontend is a frontend of a Router's HAProxy on which an Ingress's host is mirrored.
type Frontend struct {
	Router object.Ref
	// PrimaryFrontend has only its name unless the Router's status lists it.
	v1alpha1.PrimaryFrontend

	Backend string
	// Refusal, when set, is why the Router selects the Ingress and does not mirror it. There is no frontend then.
	Refusal string
	// Reserved says that the refusal is of this host alone, which an ExposurePolicy reserves for other namespaces.
	Reserved bool
	DryRun   bool
	// Down is true if the Router reports a failure that leaves this frontend out of service.
	Down bool
	// Unseen is why the Router's status does not vouch for it.
	Unseen error
}

// mirror is a Router that mirrors Ingresses.
type mirror struct {
	router   *v1alpha1.Router
	selector *mirroring.Selector
}

func mirrorsOf(routers []*v1alpha1.Router) (mirrors []mirror) {
	for _, router := range routers {
		if selector, _ := mirroring.NewSelector(router); selector != nil { // The Router's conditions tell of an invalid one.
			mirrors = append(mirrors, mirror{router, selector})
		}
	}
	return mirrors
}

// policiesOf leaves out the policies and labels that could not be read. There a Router's status tells what it refuses.
func policiesOf(input Input) reserved.Policies {
	known := map[string]map[string]string{}
	for _, namespace := range source.FullObjects[*corev1.Namespace](input.Objects[object.Namespace]) {
		if !input.Implied(object.RefOf(object.Namespace, namespace)) {
			known[namespace.Name] = reserved.LabelsOf(namespace)
		}
	}
	return reserved.Policies{
		All:    reserved.InForce(source.FullObjects[*v1alpha1.ExposurePolicy](input.Objects[object.ExposurePolicy])),
		Labels: func(namespace string) map[string]string { return known[namespace] },
	}
}

func (b *builder) addFrontends(mirrored *ingress.Ingress, claims map[string]*Claim) {
	for _, claim := range claims {
		claim.Mirrorable = true
	}
	var namespace labels.Labels
	if found := b.namespaces[mirrored.Ref.Namespace]; found != nil {
		namespace = found.Metadata().Labels
	}
	for _, one := range b.mirrors {
		if err := b.Unseen(object.Namespace, ""); err != nil && one.selector.NeedsNamespaces() {
			for _, claim := range claims {
				claim.FrontendsUnseen = err
			}
			continue
		}
		asked := mirrored.MirroredBy(one.selector, namespace)
		var frontends []Frontend
		for _, name := range asked.Frontends {
			frontends = append(frontends, b.frontend(one.router, name, asked.Backend))
		}
		for _, host := range asked.Hosts {
			claim := claims[dnsname.Canonical(host)]
			switch verdict, why := b.policies.JudgeIn(host, mirrored.Ref.Namespace); {
			case asked.Refusal != "":
				claim.refuse(one.router, Frontend{Refusal: asked.Refusal})
			case verdict == reserved.Refused && asked.Asks():
				claim.refuse(one.router, Frontend{Refusal: why, Reserved: true})
			default:
				claim.Frontends = append(claim.Frontends, frontends...)
			}
		}
	}
}

func (c *Claim) refuse(router *v1alpha1.Router, refusal Frontend) {
	refusal.Router = object.RefOf(object.Router, router)
	c.Frontends = append(c.Frontends, refusal)
	if meta.IsStatusConditionTrue(router.Status.Conditions, v1alpha1.ConditionDeletionsHeld) {
		c.FrontendsUnseen = fmt.Errorf("the Router %s holds removals, so it may still have an earlier frontend", router.Name)
	}
}

func (b *builder) frontend(router *v1alpha1.Router, name, backend string) Frontend {
	frontend, status := Frontend{Router: object.RefOf(object.Router, router), Backend: backend, DryRun: router.Spec.DryRun}, &router.Status
	i := slices.IndexFunc(status.Frontends, func(primary v1alpha1.PrimaryFrontend) bool { return primary.Name == name })
	frontend.Name = name
	if i >= 0 {
		frontend.PrimaryFrontend = status.Frontends[i]
	}
	switch ready := condition.Current(router, status.Conditions, v1alpha1.ConditionHAProxyReady); {
	case b.input.FromFiles && meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionHAProxyReady) == nil:
		frontend.Unseen = source.ErrNotInFiles
	case ready.Type == "":
		frontend.Unseen = errors.New("the operator has not reported on the Router's present spec")
	case ready.Status != metav1.ConditionTrue:
		frontend.Down, frontend.Unseen = i < 0 || ready.Reason == string(fault.ServiceDisabled), errors.New("the Router has HAProxyReady=False")
	case i < 0:
		frontend.Unseen = errors.New("the Router's status does not list it")
	case int(status.ProblemCount) > len(status.Problems):
		frontend.Unseen = fmt.Errorf("the Router's status lists only %d of its problems; `portico plan` shows all", len(status.Problems))
	}
	return frontend
}
