// Package plan decides what an IngressController needs. The operator and `portico plan` both call Decide.
package plan

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Observed is what was read. An object that is missing from it does not exist.
type Observed struct {
	Controller *v1alpha1.IngressController
	Now        time.Time

	HasNamespace bool
	// AssignedUser is the one that OpenShift gives the pods of that namespace, or 0.
	AssignedUser int64
	// Service has the IngressController's Service name, whoever owns it.
	Service *corev1.Service
	// LabelledServices are all that have the IngressController's label.
	LabelledServices []workload.Ref
	// DeletedService is the last state of one that has gone since the status was written, if that was seen.
	DeletedService *corev1.Service
	// ServiceEvents are read only on a platform whose Events say what it enforces.
	ServiceEvents []corev1.Event
	// Record is the allow-list that is stored under the IngressController's name. RecordErr says why that cannot be used.
	Record    service.Record
	RecordErr error
	// Uninstalling says that the IngressController is being deleted with its CRD.
	Uninstalling bool
	// Objects holds those of workload.Refs, and all classes.
	Objects map[workload.Ref]*unstructured.Unstructured
	// MissingGatewayKinds are read only with gatewayAPI.
	MissingGatewayKinds []string
	// Peers are all IngressControllers.
	Peers []v1alpha1.IngressController
	// Namespaces are all of the cluster's. They are read only when NeedsNamespaces.
	Namespaces []*corev1.Namespace
	// Ingresses are read only when ServingChanges.
	Ingresses []networkingv1.Ingress
	// Guarded are the Ingresses that have one of nginx's access controls. GuardedUnknown says that some may be missing.
	Guarded        []networkingv1.Ingress
	GuardedUnknown bool
	// Contested holds each HOST/PATH of several namespaces under Traefik's own annotations, with the one that was seen to have it first, or "".
	Contested map[string]string
	// NoAdmission says that the API server has no ValidatingAdmissionPolicy.
	NoAdmission bool
	// Predecessor is the ingress-nginx to which an adopted Service leads. It is looked for only when TakesOver.
	Predecessor *engine.Pod
	// Referenced is what the Compared Ingresses refer to. It is read only when ChangesEngine.
	Referenced traffic.Objects
	// SidecarImage is the operator's own. If it is empty, the sidecar keeps the one that it has.
	SidecarImage string
	// Applies says that it is the operator that decides, and not a command that only plans.
	Applies bool
	// Pods are the engine's. Nodes holds theirs by name, and is read only when NeedsNodes.
	Pods  []corev1.Pod
	Nodes map[string]*corev1.Node
	// PreflightPods are read only while their DaemonSet exists.
	PreflightPods []corev1.Pod
	// LoadBalancerWarning is the latest warning about a Service that has no address yet.
	LoadBalancerWarning string
}

// Write is a change to one object, with what to send. Its Details and Widens never quote config, which may be secret.
type Write struct {
	reconcile.Change

	// Ref is the Subject with its API version.
	Ref workload.Ref
	// Live is nil for Create, and Wanted for Delete. Both are Services or else unstructured.
	Live, Wanted runtime.Object
	// GivesBack says that an Update only takes Portico's marks, or its finalizer, off an object.
	GivesBack bool
	// Fallback is applied if this write fails, so that a new allow-list or a narrower namespaceSelector still takes effect.
	Fallback []Write
}

func newWrite(action reconcile.Action, ref workload.Ref, live, wanted runtime.Object) Write {
	subject := object.Ref{Kind: object.Kind(ref.Kind.Kind), Namespace: ref.Namespace, Name: ref.Name}
	return Write{Change: reconcile.Change{Action: action, Subject: subject}, Ref: ref, Live: live, Wanted: wanted}
}

// The reasons of a Plan's problems.
const (
	ReasonInvalidSpec       = "InvalidSpec"
	ReasonCannotPublish     = "CannotPublish"
	ReasonNotOurs           = "NotOurs"
	ReasonAccessControlLost = "AccessControlIgnored"
	ReasonRequestsDiffer    = "RequestsDiffer"
	ReasonNoImage           = "OperatorImageUnknown"
	ReasonImageFailed       = "ImageFailed"
	ReasonServedUnguarded   = "ServedUnguarded"
	ReasonGatewayAPI        = "GatewayAPIIncomplete"
)

// Plan is what to do, in order, and what to report.
type Plan struct {
	Changes []Write
	// Problems are the requests that cannot be met. All but those of the Gateway API and ReasonServedUnguarded hold the whole spec back.
	Problems []v1alpha1.Problem
	// Differences are those between the engines, accepted or not. Problems has the latter too.
	Differences []compare.Difference
	// RecreateRequired, when set, says what waits for publish.recreate.
	RecreateRequired string
	// AwaitsImages, when set, says that the spec waits for a preflight.
	AwaitsImages string
	// Service holds the Memory that must be stored before any change is made.
	Service service.Plan
	// Release says that the finalizer can go once the changes are made.
	Release bool
	// GivesBack says that a deletion leaves the Service, the class and the Ingresses to their earlier controller, or as they are.
	GivesBack bool

	// held says that the spec is not applied.
	held bool
}

// Decide is a pure function.
func Decide(o *Observed) Plan {
	plan := Plan{Service: service.Decide(service.Input{
		Controller: o.published(), Live: o.Service, Deleted: o.DeletedService, PodsServe: o.availablePods() > 0, HoldsProxy: o.holdsProxyProtocol(),
		Events: o.ServiceEvents, Record: o.Record, RecordErr: o.RecordErr,
	})}
	if o.Controller.DeletionTimestamp != nil {
		plan.remove(o)
		return plan
	}
	plan.report(ReasonNotOurs, plan.Service.NotOwned)
	plan.reportOtherServices(o)
	plan.report(ReasonCannotPublish, plan.Service.Refusals...)

	choices := o.choices()
	objects, refusals := workload.Build(o.Controller, choices)
	plan.report(ReasonInvalidSpec, refusals...)
	plan.reportMissingImage(o, objects)
	plan.reportConflicts(o)
	widens := plan.guard(o, choices, objects)
	changes := plan.converge(o, objects, widens)

	step, fallback := plan.Service.Full, plan.Service.Fallback
	narrowing := o.narrowNamespaces()
	if plan.held = len(plan.Problems) > 0 || plan.RecreateRequired != ""; plan.held {
		objects = nil
	}
	preflight, waits := plan.preflight(o, objects)
	if plan.held = plan.held || waits; plan.held {
		step, fallback, changes, objects = plan.Service.Held, service.Step{}, slices.Concat(narrowing, o.repairs()), nil
	}
	if plan.RecreateRequired == "" {
		plan.RecreateRequired = plan.Service.RecreateRequired
	}
	if !o.HasNamespace && len(changes) > 0 {
		plan.Changes = append(plan.Changes, namespaceChange(o.Controller.Spec.Namespace))
	}
	toService := plan.serviceChange(o, step)
	if len(toService) > 0 {
		toService[0].Fallback = plan.serviceChange(o, fallback)
	}
	// The Service comes first, so that no failure elsewhere delays an allow-list.
	plan.Changes = slices.Concat(plan.Changes, toService, changes, preflight)
	for i := range plan.Changes {
		plan.Changes[i].Fallback = slices.Concat(plan.Changes[i].Fallback, narrowing)
	}
	o.markLoosenedTraffic(objects, plan.Changes)
	plan.reportGatewayAPI(o)
	plan.reportNotice(o)
	return plan
}

func (p *Plan) report(reason string, messages ...string) {
	for _, message := range messages {
		if message != "" {
			p.Problems = append(p.Problems, v1alpha1.Problem{Reason: reason, Message: message})
		}
	}
}

// reportOtherServices finds Services left by a retained IngressController of the same name, which would also reach the new pods.
func (p *Plan) reportOtherServices(o *Observed) {
	for _, ref := range o.LabelledServices {
		if ref != service.Ref(o.Controller) {
			p.report(ReasonNotOurs, ref.String()+" has this IngressController's label, and may be a second way to its pods, with another scope or allow-list: "+
				"delete it, or take "+v1alpha1.IngressControllerLabel+" out of its labels and its selector")
		}
	}
}

func (p *Plan) serviceChange(o *Observed, step service.Step) []Write {
	if step.Wanted == nil {
		return nil
	}
	change := newWrite(reconcile.Update, service.Ref(o.Controller), o.Service, step.Wanted)
	change.Details, change.Widens, change.Recreates = step.Details, step.Widens, step.Recreate
	switch {
	case o.Service == nil:
		change.Action, change.Live = reconcile.Create, nil
	case p.Service.Own == nil && step.Recreate:
		// Label it first, so that its state is stored in the status before it is deleted.
		labelled := o.Service.DeepCopy()
		labelled.Labels = step.Wanted.Labels
		change.Action, change.Wanted = reconcile.Adopt, labelled
	case p.Service.Own == nil:
		change.Action = reconcile.Adopt
	case step.Recreate:
		change.Action = reconcile.Recreate
	}
	return []Write{change}
}

func (p *Plan) reportGatewayAPI(o *Observed) {
	spec := &o.Controller.Spec
	if len(o.MissingGatewayKinds) > 0 {
		p.report(ReasonGatewayAPI, "no Gateway is served, because the cluster lacks "+strings.Join(o.MissingGatewayKinds, ", ")+
			": install the CRDs of Gateway API 1.5 or later")
	}
	if spec.GatewayAPI && onNodes(spec) && len(spec.Publish.Addresses) == 0 {
		p.report(ReasonGatewayAPI, "Gateways get no address, because "+routing.TraitsOf(spec.Engine).Title+
			" cannot follow the nodes': set publish.addresses")
	}
}

func namespaceChange(name string) Write {
	ref := workload.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Name: name}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(ref.Kind)
	namespace.SetName(name)
	return newWrite(reconcile.Create, ref, nil, namespace)
}

// own returns an object if it exists and is the IngressController's.
func (o *Observed) own(ref workload.Ref) *unstructured.Unstructured {
	if object := o.Objects[ref]; object != nil && object.GetLabels()[v1alpha1.IngressControllerLabel] == o.Controller.Name {
		return object
	}
	return nil
}

func onNodes(spec *v1alpha1.IngressControllerSpec) bool {
	return spec.Publish.Type == v1alpha1.PublishNodePort || spec.Publish.Type == v1alpha1.PublishHostNetwork
}

// NeedsNodes reports whether the decision depends on the pods' nodes.
func (o *Observed) NeedsNodes() bool { return onNodes(&o.Controller.Spec) }
