package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/engine"
	"github.com/portico-k8s/portico/internal/ingress/engine/nginx"
	"github.com/portico-k8s/portico/internal/ingress/engine/traefik"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing/annotations"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// serving returns what the pods were last told to serve.
func (o *Observed) serving() v1alpha1.IngressServing {
	var serving v1alpha1.IngressServing
	if json.Unmarshal([]byte(o.deployment().Annotations[workload.ServingAnnotation]), &serving) != nil {
		return o.Controller.Status.Serving
	}
	return serving
}

// ServingChanges reports whether other Ingresses would be served, or the same ones by other rules.
func (o *Observed) ServingChanges() bool { return o.choices().Serving != o.serving() }

func (o *Observed) choices() workload.Choices {
	spec := &o.Controller.Spec
	controllerName := cmp.Or(spec.ControllerName, classController(o.Objects[o.class()]))
	fromNginx := o.serving().NginxAnnotations || (controllerName != "" && controllerName != traefik.IngressControllerName)
	choices := workload.Choices{
		Serving: v1alpha1.IngressServing{
			Engine: spec.Engine, ClassName: o.Controller.ClassName(), WithoutClass: spec.ServeWithoutClass, WatchNamespace: spec.WatchNamespace,
			NginxAnnotations: spec.Engine == v1alpha1.EngineIngressNGINX || *cmp.Or(spec.NginxCompatibility, &fromNginx),
		},
		ControllerName: cmp.Or(controllerName, engine.OwnControllerName(o.Controller)),
		GatewayClass:   spec.GatewayAPI && !slices.Contains(o.MissingGatewayKinds, workload.GatewayClass.Kind),
	}
	if !choices.Serving.NginxAnnotations {
		choices.ControllerName = traefik.IngressControllerName
	}
	if len(spec.Publish.Addresses) > 0 {
		choices.GatewayAddress = spec.Publish.Addresses[0]
	} else if spec.Publish.Type == v1alpha1.PublishPrivate && o.Service != nil {
		choices.GatewayAddress = o.Service.Spec.ClusterIP
	}
	return choices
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

// guard refuses a change in what is served that would drop an access control.
// It returns the ways in which an allowed change widens access.
func (p *Plan) guard(o *Observed, choices workload.Choices) (widens []string) {
	spec, before, after := &o.Controller.Spec, o.serving(), choices.Serving
	if spec.ControllerName != "" && spec.ControllerName != choices.ControllerName {
		p.report(ReasonInvalidSpec, "without nginxCompatibility, Traefik serves only classes of "+traefik.IngressControllerName+": remove controllerName")
	}
	if before == after {
		return nil
	}

	if lost := o.lostControls(before, after, spec.AcceptIgnoredAnnotations); len(lost) > 0 {
		fix := "Replace them, or list their keys in acceptIgnoredAnnotations"
		if !after.NginxAnnotations {
			fix = "Set nginxCompatibility, replace them, or list their keys in acceptIgnoredAnnotations"
		}
		// The list comes last, because a condition cuts a long message short.
		p.report(ReasonAccessControlLost, fmt.Sprintf("nothing is changed, because %s would ignore access controls. %s. They are %d: %s",
			after.Engine, fix, len(lost), strings.Join(lost, ", ")))
	} else if accepted := o.lostControls(before, after, nil); len(accepted) > 0 {
		widens = append(widens, string(after.Engine)+" ignores "+strings.Join(accepted, ", "))
	}
	if before.ClassName == "" {
		return widens
	}
	if after.ClassName != before.ClassName {
		widens = append(widens, "serves the Ingresses of the class "+after.ClassName)
	}
	if after.WithoutClass && !before.WithoutClass {
		widens = append(widens, "serves the Ingresses that name no class")
	}
	if before.WatchNamespace != "" && after.WatchNamespace != before.WatchNamespace {
		widens = append(widens, "serves Ingresses outside the namespace "+before.WatchNamespace)
	}
	return widens
}

func (o *Observed) lostControls(before, after v1alpha1.IngressServing, accepted []string) (lost []string) {
	for _, ignored := range slices.Concat(
		annotations.LostAccessControls(after, o.Ingresses, accepted), annotations.LostTraefikControls(before, after, o.Ingresses, accepted),
	) {
		lost = append(lost, "Ingress "+ignored.String())
	}
	ref := o.nginxSettings()
	if settings := o.own(ref); settings != nil && before.Engine == v1alpha1.EngineIngressNGINX && after.Engine == v1alpha1.EngineTraefik {
		data, _, _ := unstructured.NestedStringMap(settings.Object, "data")
		forAllowLists, _ := annotations.BehindProxy(after, o.Ingresses, data)
		for _, key := range append(annotations.AccessSettings(data), forAllowLists...) {
			if !slices.Contains(accepted, key) {
				lost = append(lost, fmt.Sprintf("%s (%s)", ref, key))
			}
		}
	}
	return lost
}

func (o *Observed) nginxSettings() workload.Ref {
	name, _, _ := nginx.ConfigMaps(o.Controller)
	return workload.Ref{Kind: workload.ConfigMap, Namespace: o.Controller.Spec.Namespace, Name: name}
}

// loosenedSettings says which of nginx's access controls a change to its ConfigMap ends or widens.
func loosenedSettings(live, wanted *unstructured.Unstructured) (widens []string) {
	before, _, _ := unstructured.NestedStringMap(live.Object, "data")
	after, _, _ := unstructured.NestedStringMap(wanted.Object, "data")
	for _, key := range annotations.AccessSettings(before) {
		// A key that was set by hand stays when the spec does not have it.
		byHand := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != FieldManager && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.String(), `"f:`+key+`"`)
		})
		switch value, set := after[key]; {
		case !set && byHand:
		case !slices.Contains(annotations.AccessSettings(after), key):
			widens = append(widens, "nginx no longer applies "+key)
		case key == "whitelist-source-range" && len(service.NewlyAllowed(platform.SplitList(before[key]), platform.SplitList(value))) > 0:
			widens = append(widens, key+" lets in more")
		}
	}
	return widens
}
