package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	ingressworkload "github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// WorkloadKinds are those that run controllers.
var WorkloadKinds = []*store.Kind{store.Deployments, store.DaemonSets}

// WorkloadQuery reads one of WorkloadKinds. It keeps the annotations that it is given, and only an engine's pod whole.
func WorkloadQuery(kind *store.Kind, annotations ...string) *store.Query[source.Inspected] {
	return source.InspectQuery(kind, func(full client.Object) source.Object {
		kept := map[string]string{}
		for _, key := range annotations {
			if value := full.GetAnnotations()[key]; value != "" {
				kept[key] = value
			}
		}
		full.SetAnnotations(kept)
		if pod, _ := podOf(full); routing.NewWorkload(object.RefOf(kind.Name, full), *pod).Engine.Name == "" {
			*pod = Slim(*pod)
		}
		return nil
	})
}

func podOf(full client.Object) (pod *corev1.PodTemplateSpec, stopped bool) {
	if deployment, ok := full.(*appsv1.Deployment); ok {
		return &deployment.Spec.Template, ptr.Deref(deployment.Spec.Replicas, 1) == 0
	}
	return &full.(*appsv1.DaemonSet).Spec.Template, false
}

// workloadsIn returns the listed ones, without their settings and Services.
func workloadsIn(objects map[object.Kind][]source.Inspected) (all []*routing.Workload) {
	controllers := source.FullObjects[*v1alpha1.IngressController](objects[object.IngressController])
	for _, kind := range WorkloadKinds {
		for _, one := range objects[kind.Name] {
			pod, stopped := podOf(one.Full)
			workload := routing.NewWorkload(object.RefOf(kind.Name, one.Full), *pod)
			workload.Stopped, all = stopped, append(all, workload)
			for _, controller := range controllers {
				if workload.Engine.Name != "" && workload.Ref.Namespace == controller.Spec.Namespace && workload.Ref.Name == controller.WorkloadName() &&
					pod.Labels[v1alpha1.IngressControllerLabel] == controller.Name {
					workload.Managed = controller
				}
			}
		}
	}
	return all
}

// ConfigMaps names those that Build will ask for.
func ConfigMaps(objects map[object.Kind][]source.Inspected) (refs []object.Ref) {
	for _, workload := range workloadsIn(objects) {
		refs = append(refs, configMapsOf(workload)...)
	}
	return refs
}

func configMapsOf(workload *routing.Workload) (refs []object.Ref) {
	if found, err := routing.EngineOf(workload.Engine.Name); err == nil && workload.Managed != nil {
		for _, name := range found.ConfigMaps(workload.Managed) {
			refs = append(refs, object.Ref{Kind: object.ConfigMap, Namespace: workload.Ref.Namespace, Name: name})
		}
	} else if namespace, name, named := strings.Cut(workload.ConfigMap, "/"); named && !strings.Contains(workload.ConfigMap, "$") {
		refs = append(refs, object.Ref{Kind: object.ConfigMap, Namespace: namespace, Name: name})
	}
	return refs
}

func (b *builder) addWorkloads() {
	all := workloadsIn(b.input.Objects)
	for _, workload := range all {
		b.configure(workload)
		b.model.directReturn = cmp.Or(b.model.directReturn, platform.DirectReturn(&workload.Pod.Spec))
	}
	for _, controller := range b.model.Classes.Controllers {
		if !slices.ContainsFunc(all, func(workload *routing.Workload) bool { return workload.Managed == controller }) {
			all = append(all, b.planned(controller)...)
		}
	}
	b.byPodLabel = IndexPods(all)
	for _, workload := range all {
		if workload.Engine.Name != "" {
			b.model.Classes.Workloads = append(b.model.Classes.Workloads, workload)
		}
	}
	for _, service := range source.FullObjects[*corev1.Service](b.input.Objects[object.Service]) {
		for _, workload := range b.selectedBy(service) {
			workload.Services = append(workload.Services, service)
		}
	}
	b.model.Workloads = all
	b.model.WorkloadsUnseen = cmp.Or(b.Unseen(object.Deployment, ""), b.Unseen(object.DaemonSet, ""))
}

func (b *builder) configure(workload *routing.Workload) {
	if workload.Engine.Name == "" {
		return
	}
	workload.ConfigMaps = map[string]map[string]string{}
	for _, ref := range configMapsOf(workload) {
		data, err := b.input.ConfigMap(ref)
		if workload.ConfigMaps[ref.Name] = data; err != nil && (workload.Managed == nil || !errors.Is(err, source.ErrNotInFiles)) {
			workload.Unseen = fmt.Errorf("%s: %w", ref, err)
		}
	}
	_, name, _ := strings.Cut(workload.ConfigMap, "/")
	workload.Configure(workload.ConfigMaps[name])
	if strings.Contains(workload.ConfigMap, "$") {
		workload.Unseen = fmt.Errorf("only a running pod of %s knows the name of its ConfigMap", workload.Ref)
	} else if workload.Doubt != "" {
		workload.Unseen = fmt.Errorf("%s: %s", workload.Ref, workload.Doubt)
	}
}

// planned returns the workload that an IngressController's spec asks for, unless that is refused.
func (b *builder) planned(controller *v1alpha1.IngressController) []*routing.Workload {
	serving := b.model.Classes.Managed(controller).Serving
	found, err := routing.EngineOf(cmp.Or(serving.Engine, controller.Spec.Engine))
	if err != nil {
		return nil
	}
	pod := found.Pod(controller, engine.Options{NginxAnnotations: serving.NginxAnnotations, Namespaces: serving.Namespaces})
	template, err := ingressworkload.Template(controller, pod)
	if err != nil || len(pod.Refusals) > 0 {
		return nil
	}
	kind := object.Kind(ingressworkload.KindOf(&controller.Spec).Kind)
	workload := routing.NewWorkload(object.Ref{Kind: kind, Namespace: controller.Spec.Namespace, Name: controller.WorkloadName()}, template)
	_, name, _ := strings.Cut(workload.ConfigMap, "/")
	workload.Configure(pod.ConfigMaps[name])
	workload.Managed, workload.ConfigMaps, workload.Unseen = controller, pod.ConfigMaps, b.Unseen(kind, controller.Spec.Namespace)
	return []*routing.Workload{workload}
}

func (b *builder) selectedBy(service *corev1.Service) []*routing.Workload {
	return b.byPodLabel.SelectedBy(service)
}

// rarest returns the label of a Service's selector under which an index has the least.
func rarest[T any](index map[podLabel][]T, service *corev1.Service) (_ podLabel, found bool) {
	all := selectorOf(service)
	if len(all) == 0 {
		return podLabel{}, false
	}
	return slices.MinFunc(all, func(a, b podLabel) int { return len(index[a]) - len(index[b]) }), true
}

func selectorOf(service *corev1.Service) (all []podLabel) {
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		all = append(all, podLabel{service.Namespace, label{key, service.Spec.Selector[key]}})
	}
	return all
}

func (b *builder) Workloads() []*routing.Workload { return b.model.Workloads }
