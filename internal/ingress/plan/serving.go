package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// unknownImage cannot be pulled, and says why in the pods' status.
const unknownImage = "portico.invalid/run-the-operator-with-its-image-flag"

// serving returns what the pods were last told to serve.
func (o *Observed) serving() v1alpha1.IngressServing {
	if serving, found := servingOf(o.latest().object); found {
		return serving
	}
	return o.Controller.Status.Serving
}

// servingOf reads the annotation of a workload, which may be nil.
func servingOf(object *unstructured.Unstructured) (serving v1alpha1.IngressServing, found bool) {
	found = object != nil && json.Unmarshal([]byte(object.GetAnnotations()[workload.ServingAnnotation]), &serving) == nil
	return serving, found
}

// ServingChanges reports whether other Ingresses would be served, or the same ones by other rules.
func (o *Observed) ServingChanges() bool { return !routing.SameRules(o.choices().Serving, o.serving()) }

func (o *Observed) choices() workload.Choices {
	spec := &o.Controller.Spec
	choices := workload.Choices{GatewayClass: spec.GatewayAPI && !slices.Contains(o.MissingGatewayKinds, workload.GatewayClass.Kind)}
	choices.Serving, choices.ControllerName = routing.Desired(o.Controller, o.serving(), classController(o.Objects[o.class()]))
	choices.Serving = routing.WithNamespaces(choices.Serving, o.Namespaces)
	choices.NeedsSidecar, choices.Holders, choices.NoAdmission = o.needsSidecar(choices.Serving), o.seenHolders(), o.NoAdmission
	choices.SidecarImage = cmp.Or(o.SidecarImage, workload.Sidecar(o.latest().template).Image, unknownImage)
	// Pods that OpenShift has admitted with the engine's own ids have a constraint that allows those, and need no restart.
	admitted := slices.ContainsFunc(o.Pods, func(pod corev1.Pod) bool { return !workload.HasAssignedUser(pod.ObjectMeta) })
	if !admitted || workload.HasAssignedUser(o.latest().template.ObjectMeta) {
		choices.AssignedUser = o.AssignedUser
	}
	if len(spec.Publish.Addresses) > 0 {
		choices.GatewayAddress = spec.Publish.Addresses[0]
	} else if spec.Publish.Type == v1alpha1.PublishPrivate && o.Service != nil {
		choices.GatewayAddress = o.Service.Spec.ClusterIP
	}
	return choices
}

// reportMissingImage keeps working pods from being replaced by ones that cannot start. On the host network the old pod would stop first.
func (p *Plan) reportMissingImage(o *Observed, wanted []*unstructured.Unstructured) {
	if o.Applies && o.availablePods() > 0 && workload.Sidecar(rolloutIn(wanted).template).Image == unknownImage {
		p.report(ReasonNoImage, "the pods stay as they are, because new ones need Portico's image: run the operator with --image")
	}
}

func (o *Observed) class() workload.Ref {
	return workload.Ref{Kind: workload.IngressClass, Name: o.Controller.ClassName()}
}

func classController(class *unstructured.Unstructured) string {
	if class == nil {
		return ""
	}
	name, _, _ := unstructured.NestedString(class.Object, "spec", "controller")
	return name
}

// guard refuses a change in what is served that would drop an access control or break a request.
// It returns how an allowed change widens access.
func (p *Plan) guard(o *Observed, choices workload.Choices, wanted []*unstructured.Unstructured) (widens []string) {
	spec, before, after := &o.Controller.Spec, o.serving(), choices.Serving
	if spec.ControllerName != "" && spec.ControllerName != choices.ControllerName {
		p.report(ReasonInvalidSpec, fmt.Sprintf("without nginxCompatibility, %s serves only classes of %s: remove controllerName",
			routing.TraitsOf(spec.Engine).Title, choices.ControllerName))
	}
	if routing.SameRules(before, after) {
		return nil
	}

	widens = p.guardRequests(o, wanted, before, after)
	if before.ClassName == "" {
		return widens
	}
	if after.ClassName != before.ClassName {
		widens = append(widens, "serves the Ingresses of the class "+after.ClassName)
	}
	if after.WithoutClass && !before.WithoutClass {
		widens = append(widens, "serves the Ingresses that name no class")
	}
	if routing.ServesMoreNamespaces(before, after) {
		widens = append(widens, "serves Ingresses outside "+routing.NamespaceLimit(before))
	}
	return widens
}

// settings returns the ConfigMap in which an engine may have access controls. The Ref is zero if it has none.
func (o *Observed) settings(name v1alpha1.IngressEngine) (engine.Settings, workload.Ref) {
	found, _ := routing.EngineOf(name) // The name is empty until pods have run.
	settings, ok := found.(engine.Settings)
	if !ok {
		return nil, workload.Ref{}
	}
	return settings, workload.Ref{Kind: workload.ConfigMap, Namespace: o.Controller.Spec.Namespace, Name: settings.SettingsConfigMap(o.Controller)}
}

func dataOf(configMap *unstructured.Unstructured) map[string]string {
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data")
	return data
}

// appliedData returns what a ConfigMap holds once wanted is applied. Server-side apply keeps the keys that others have set.
func appliedData(live, wanted *unstructured.Unstructured) map[string]string {
	data := dataOf(live)
	maps.DeleteFunc(data, func(key, _ string) bool {
		return !slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != object.Manager && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:`+key+`"`)
		})
	})
	return labels.Merge(data, dataOf(wanted))
}
