//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

const ingressNamespace = "ingress"

// allowList is an IngressController whose Service has an allow-list.
type allowList struct {
	*soak

	name string
	// declared says that the list is in the spec. Otherwise it is only ever set on the Service, by hand.
	declared bool
	service  client.ObjectKey
	lists    int
	model    model.Service // Needs the history's lock, as does judged.
	judged   string

	// editing is held from an edit by hand until it is in edits, by the version or the UID that it ended.
	editing sync.Mutex
	edits   map[string]bool
}

func (s *soak) newAllowList(name string, declared bool) *allowList {
	w := &allowList{soak: s, name: name, declared: declared, edits: map[string]bool{}}
	w.service = client.ObjectKey{Namespace: ingressNamespace, Name: "portico-" + name}
	w.model.Name = w.service.Name
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}}
	controller.Spec.Publish.AllowedSourceRanges = w.nextList()
	harness.Must(s, s.Client.Create(s.ctx, controller))
	var watching sync.WaitGroup
	watching.Go(func() { w.follow(controller.ResourceVersion) })
	s.Cleanup(watching.Wait)
	return w
}

func (w *allowList) nextList() []string {
	w.lists++
	ranges := []string{fmt.Sprintf("10.%d.%d.0/24", 128+w.lists/256, w.lists%256)}
	w.history.add(fmt.Sprint(w.service.Name, " is to allow ", ranges), func() { w.model.Allow(ranges) })
	return ranges
}

// follow judges every version of the Service.
func (w *allowList) follow(version string) {
	for sleep(w.ctx, 100*time.Millisecond) {
		watcher, err := w.Client.Watch(w.ctx, &corev1.ServiceList{}, client.InNamespace(ingressNamespace),
			client.MatchingFields{"metadata.name": w.service.Name}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
		if err != nil {
			continue // The API server is restarting.
		}
		for event := range watcher.ResultChan() {
			service, ok := event.Object.(*corev1.Service)
			if !ok {
				break
			}
			version = service.ResourceVersion
			w.judge(event.Type, service)
		}
		watcher.Stop()
	}
}

func (w *allowList) judge(change watch.EventType, service *corev1.Service) {
	version := model.Version{Ranges: service.Spec.LoadBalancerSourceRanges, Created: change == watch.Added, Deleted: change == watch.Deleted}
	w.editing.Lock()
	version.ByHand = w.edits[service.ResourceVersion] || (version.Deleted && w.edits[string(service.UID)])
	w.editing.Unlock()
	var violation *model.Violation
	w.history.add(fmt.Sprintf("%s is now %+v", service.Name, version), func() {
		w.history.versions++
		w.judged, violation = service.ResourceVersion, w.model.Judge(version)
	})
	w.violate(violation)
}

// editSpec also changes a label, which makes Portico write the Service.
func (w *allowList) editSpec(draw *rand.Rand) {
	var ranges []string
	if w.declared {
		ranges = w.nextList()
	}
	labels := map[string]string{"soak": fmt.Sprint(draw.Uint32())}
	w.admin(func(api client.Client) error {
		var controller v1alpha1.IngressController
		if err := api.Get(w.ctx, client.ObjectKey{Name: w.name}, &controller); err != nil {
			return err
		}
		before := client.MergeFrom(controller.DeepCopy())
		controller.Spec.Publish.AllowedSourceRanges, controller.Spec.Publish.Labels = ranges, labels
		return api.Patch(w.ctx, &controller, before)
	})
}

func (w *allowList) editByHand(l lane) {
	for l.pause(0, 3*time.Second) {
		w.editSpec(l.Rand)
		l.pause(0, 300*time.Millisecond)
		action := l.IntN(4)
		// A deleted Service may take long to come back, and admin would keep the API server from restarting meanwhile.
		l.pursue(func() bool {
			w.apiUp.RLock()
			defer w.apiUp.RUnlock()
			return w.editService(action) == nil
		})
	}
}

// editService fails if the Service is missing, or has changed since it was read.
func (w *allowList) editService(action int) error {
	var (
		controller v1alpha1.IngressController
		service    corev1.Service
	)
	if err := w.Client.Get(w.ctx, client.ObjectKey{Name: w.name}, &controller); err != nil {
		return err
	}
	if err := w.Client.Get(w.ctx, w.service, &service); err != nil {
		return err
	}
	// A list that was set and cleared again before Portico looked is lost. One that is deleted with the Service is not.
	remembered := w.declared || slices.Equal(controller.Status.AllowedSourceRanges, w.model.Wanted())
	w.editing.Lock()
	defer w.editing.Unlock()
	const given = "given the next list"
	var what string
	switch ranges := &service.Spec.LoadBalancerSourceRanges; {
	case action == 0:
		if err := w.Client.Delete(w.ctx, &service, client.Preconditions{UID: &service.UID}); err != nil {
			return err
		}
		w.edits[string(service.UID)] = true
		w.history.recordFault(serviceEdited, service.Name+" deleted")
		return nil
	case action == 1 && remembered && len(*ranges) > 0:
		what, *ranges = "cleared", nil
	case w.declared:
		what, *ranges = "widened", append(*ranges, "10.0.0.0/8")
	default:
		what, *ranges = given, w.nextList()
	}
	if err := w.Client.Update(w.ctx, &service); err != nil {
		if what == given {
			w.history.add(service.Name+" did not take that list", w.model.Retract)
		}
		return err
	}
	w.edits[service.ResourceVersion] = true
	w.history.recordFault(serviceEdited, service.Name+" "+what)
	return nil
}

// converged also demands that the watch has caught up, so no version goes unjudged.
func (w *allowList) converged() error {
	var service corev1.Service
	if err := w.Client.Get(w.ctx, w.service, &service); err != nil {
		return err
	}
	if service.DeletionTimestamp != nil {
		return fmt.Errorf("waits for the finalizers %q", service.Finalizers)
	}
	w.history.Lock()
	defer w.history.Unlock()
	if got := service.Spec.LoadBalancerSourceRanges; !slices.Equal(got, w.model.Wanted()) {
		return fmt.Errorf("has the ranges %q, want %q", got, w.model.Wanted())
	}
	if w.judged != service.ResourceVersion {
		return fmt.Errorf("is at version %s, and its watch at %s", service.ResourceVersion, w.judged)
	}
	return nil
}
