package controller

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/portico-k8s/portico/internal/kube/store"
)

// serviceWatchTimeout bounds each wait for the watch of Services.
const serviceWatchTimeout = 20 * time.Second

// deletedServices keeps the last state of each IngressController's deleted Service.
// Ranges that were set just before a deletion are in no status, so only the watch knows them.
type deletedServices struct {
	query *store.Query[*corev1.Service]

	mutex        sync.Mutex
	byController map[string]*corev1.Service
}

func newDeletedServices() *deletedServices {
	d := &deletedServices{byController: map[string]*corev1.Service{}}
	// The copy lets go of the list page that the Service came in.
	d.query = store.Reducing(labelled(store.Services), (*corev1.Service).DeepCopy)
	d.query.Parent = func(service *corev1.Service) string { return controllerOf(service) }
	d.query.OnChange = d.record
	return d
}

// record takes one change. To the watch, a Service that loses its label for a while goes and comes back.
func (d *deletedServices) record(before, after *corev1.Service) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if before != nil && (after == nil || after.UID != before.UID) {
		d.byController[controllerOf(before)] = before
	}
	if after == nil {
		return
	}
	if last := d.byController[controllerOf(after)]; last != nil && last.UID == after.UID {
		delete(d.byController, controllerOf(after))
	}
}

func (d *deletedServices) last(controller string) *corev1.Service {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.byController[controller]
}

func (d *deletedServices) forget(controller string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.byController, controller)
}

// knownService is the last Service that a worker knew to exist. The status must hold all that is known of its predecessor.
type knownService struct {
	uid     types.UID
	version string
	// missingSince is when a read first found it gone.
	missingSince time.Time
}

func known(service *corev1.Service) *knownService {
	return &knownService{uid: service.UID, version: service.ResourceVersion}
}

// isNewerThan reports whether the worker has seen changes that a broken watch missed.
func (k *knownService) isNewerThan(watched *corev1.Service) bool {
	order, err := resourceversion.CompareResourceVersion(k.version, watched.ResourceVersion)
	return err == nil && order > 0
}

// deletedService returns the last state of the Service that live has replaced, if any. live may be nil, and
// stored is the Service in the status. It returns errAwaitingWatch while the watch may yet report that state.
func (w *worker) deletedService(stored types.UID, live *corev1.Service) (*corev1.Service, error) {
	if w.service != nil {
		stored = w.service.uid
	}
	switch last := w.deleted.last(w.name); {
	case live != nil && live.UID == stored:
		return nil, nil
	case last != nil && last.UID == stored:
		if w.service != nil && w.service.isNewerThan(last) {
			return nil, nil
		}
		return last, nil
	case w.service == nil: // It went before this process watched.
		return nil, nil
	case w.service.missingSince.IsZero():
		w.service.missingSince = time.Now()
	}
	if time.Since(w.service.missingSince) > serviceWatchTimeout {
		return nil, nil
	}
	return nil, errAwaitingWatch
}

func (w *worker) forgetService() {
	w.service = nil
	w.deleted.forget(w.name)
}
