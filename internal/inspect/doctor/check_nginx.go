package doctor

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// The codes of this check.
const (
	AccessControlIgnored Code = "AccessControlIgnored"
	NginxAccessControl   Code = "NginxAccessControl"
	NginxInUse           Code = "NginxInUse"
	NginxAnnotation      Code = "NginxAnnotation"
)

var nginxCheck = check{
	name:  "ingress-nginx",
	reads: []*store.Kind{store.Ingresses, store.IngressClasses, store.IngressControllers},
	run:   (*checker).checkNginx,
	codes: []Entry{
		{
			Code: AccessControlIgnored, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "Traefik cannot enforce an access control on an Ingress. Portico closes its paths, or has said when it will",
			Fix:   "Set `nginxCompatibility` or replace the annotation, or add `NAMESPACE/NAME:ANNOTATION` to `acceptDifferences`",
		},
		{
			Code: NginxAccessControl, Severity: reconcile.SeverityWarning,
			Cause: "An Ingress of ingress-nginx has an access control that Traefik would ignore",
			Fix:   "Replace it before the Ingress moves to Traefik",
		},
		{
			Code: NginxInUse, Severity: reconcile.SeverityWarning, Step: topology.StepController,
			Cause: "ingress-nginx is retired and gets no security fixes",
			Fix:   "Move to an IngressController with `engine: Traefik`",
		},
		{
			Code: NginxAnnotation, Severity: reconcile.SeverityNote,
			Cause: "An Ingress of ingress-nginx has other annotations that Traefik would ignore",
			Fix:   "Check that the application works without them",
		},
	},
}

func (c *checker) checkNginx() {
	if cmp.Or(c.Unseen(object.IngressClass, ""), c.Unseen(object.IngressController, "")) != nil {
		return
	}
	for _, controller := range c.model.Classes.All() {
		const retired = "which is retired and gets no security fixes"
		switch {
		case !controller.Retired():
		case controller.Managed != nil:
			c.find(NginxInUse, object.RefOf(object.IngressController, controller.Managed), "it runs %s, %s", controller.Engine.Title, retired)
		case len(controller.Workloads) > 0:
			c.find(NginxInUse, object.RefOf(object.IngressClass, controller.Class), "%s serves it with %s, %s",
				controller.Workloads[0].Ref, controller.Engine.Title, retired)
		default:
			c.find(NginxInUse, object.RefOf(object.IngressClass, controller.Class), "its controller is %s, %s", controller.Software(), retired)
		}
	}
	for _, ingress := range listed[*networkingv1.Ingress](c.Snapshot, object.Ingress) {
		c.checkAnnotations(ingress)
	}
}

func (c *checker) checkAnnotations(ingress *networkingv1.Ingress) {
	ref, controller := object.RefOf(object.Ingress, ingress), c.model.Classes.ControllerOf(ingress)
	for _, lost := range controller.IgnoredAccessControls(ingress) {
		effect := "ignores %s"
		if controller.Serving.NginxAnnotations || controller.Managed.Spec.NginxCompatibility != nil {
			effect = "cannot enforce %s, so its paths answer 503"
		}
		c.find(AccessControlIgnored, ref, "%s, run by the IngressController %s, "+effect, controller.Engine.Title, controller.Managed.Name, lost.Key)
	}
	successor, all := controller.IgnoredBySuccessor(ingress)
	keys := map[Code][]string{}
	for _, ignored := range all {
		code := NginxAnnotation
		if ignored.AccessControl {
			code = NginxAccessControl
		}
		keys[code] = append(keys[code], ignored.Key)
	}
	for code, ignored := range keys {
		c.find(code, ref, "%s would ignore %s, even with nginxCompatibility", successor.Title, join(ignored))
	}
}
