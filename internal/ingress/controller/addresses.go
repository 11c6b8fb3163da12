package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses/status,verbs=patch

const (
	parallelIngresses = 4
	// patchTimeout keeps a call for one Ingress that hangs from holding up the next changes of others.
	patchTimeout = 10 * time.Second
)

// ingresses keeps only what says who serves an Ingress and how, and its addresses.
var ingresses = store.Reducing(store.Selection{Kind: store.Ingresses}, func(full *networkingv1.Ingress) *networkingv1.Ingress {
	kept := &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: full.Namespace, Name: full.Name, UID: full.UID, ResourceVersion: full.ResourceVersion},
		Spec:       networkingv1.IngressSpec{IngressClassName: full.Spec.IngressClassName, Rules: full.Spec.Rules},
		Status:     full.Status,
	}
	for key, value := range full.Annotations {
		if key == routing.ClassAnnotation || strings.HasPrefix(key, routing.NginxPrefix) {
			metav1.SetMetaDataAnnotation(&kept.ObjectMeta, key, value)
		}
	}
	return kept
})

// served is the part of an IngressController that decides the status of its Ingresses, and the warnings about them.
type served struct {
	uid       types.UID
	serving   v1alpha1.IngressServing
	addresses []string
	accepted  traffic.Accepted
	// earlier are the IngressControllers that come first by name. An Ingress that one of them serves is left to it.
	earlier []v1alpha1.IngressServing
}

func (s *served) includes(ingress *networkingv1.Ingress) bool {
	serves := func(serving v1alpha1.IngressServing) bool { return routing.Serves(serving, ingress) }
	return serves(s.serving) && !slices.ContainsFunc(s.earlier, serves)
}

func servedByName(view store.View) map[string]*served {
	controllers, all := store.ByName(view, Objects), map[string]*served{}
	var earlier []v1alpha1.IngressServing
	for _, name := range slices.Sorted(maps.Keys(controllers)) {
		if one := controllers[name]; one.DeletionTimestamp == nil {
			all[name] = &served{one.UID, one.Status.Serving, one.Status.Addresses, traffic.AcceptedBy(&one.Spec), earlier}
			earlier = append(earlier, one.Status.Serving)
		}
	}
	return all
}

func newAddressRunner(env part.Env) *runner.Runner[*served] {
	return runner.New(env.Store, env.Log, runner.Controller[*served]{
		Name: "ingress-status", Needs: []store.Need{Objects}, Desired: servedByName,
		Compare: func(before, after *served) runner.Difference {
			if reflect.DeepEqual(before, after) {
				return runner.Same
			}
			return runner.Superseded
		},
		NewWorker: func(handle *runner.Handle) runner.Worker[*served] {
			return &addressWorker{Env: env, name: handle.Name, feed: handle.Feed, warned: map[object.Ref]string{}}
		},
	})
}

// addressWorker writes an IngressController's addresses into the status of its Ingresses. The engines'
// own ways to do so differ, and give no usable address without a load balancer.
type addressWorker struct {
	part.Env

	name string
	feed *store.Feed

	synced *served
	// failed are the Ingresses whose last write must be repeated.
	failed []object.Ref
	// warned holds the last warning about each Ingress.
	warned map[object.Ref]string
}

func (w *addressWorker) Sync(ctx context.Context, wanted *served) (next time.Time, err error) {
	var writing errgroup.Group
	writing.SetLimit(parallelIngresses)
	var mutex sync.Mutex
	gone := sync.OnceValues(func() (bool, error) { return w.isGone(ctx) })
	for ref, ingress := range w.pending(wanted) {
		if ingress == nil || !wanted.includes(ingress) {
			delete(w.warned, ref)
			continue
		}
		w.warn(wanted, ref, ingress)
		// While there is no address, as when the Service is made again, the last one stands.
		if len(wanted.addresses) == 0 || slices.Equal(addressesOf(ingress), wanted.addresses) {
			continue
		}
		writing.Go(func() error {
			withdrawn, err := gone()
			if err == nil && !withdrawn {
				err = setAddresses(ctx, w.Cluster.Client, ingress, wanted.addresses)
			}
			if err == nil || fault.IsStale(err) { // The newer version comes as an event.
				return nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			w.failed = append(w.failed, ref)
			return fmt.Errorf("writing the status of %s: %w", ref, err)
		})
	}
	return time.Time{}, writing.Wait()
}

func (w *addressWorker) Close() {}

// isGone asks the API server, since the store may hear of the clean-up's changes to Ingresses before it hears of the deletion.
func (w *addressWorker) isGone(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, patchTimeout)
	defer cancel()
	live := &v1alpha1.IngressController{}
	err := w.Store.Reader().Get(ctx, client.ObjectKey{Name: w.name}, live)
	return err != nil || live.DeletionTimestamp != nil, client.IgnoreNotFound(err)
}

// pending returns the Ingresses to look at, with nil for those that are gone.
func (w *addressWorker) pending(wanted *served) map[object.Ref]*networkingv1.Ingress {
	pending := map[object.Ref]*networkingv1.Ingress{}
	w.feed.Drain(func(view store.View, events store.Events) {
		w.feed.Need(ingresses)
		for _, ref := range slices.AppendSeq(w.failed, maps.Keys(events)) {
			pending[ref], _ = ingresses.Get(view, ref.Namespace, ref.Name)
		}
		if wanted != w.synced {
			for ingress := range ingresses.All(view) {
				pending[object.RefOf(object.Ingress, ingress)] = ingress
			}
		}
	})
	w.synced, w.failed = wanted, nil
	return pending
}

// warn tells the owner of an Ingress about an access control that has no effect, because the engine does not.
func (w *addressWorker) warn(wanted *served, ref object.Ref, ingress *networkingv1.Ingress) {
	var keys, acceptances []string
	for _, lost := range routing.LostAccessControls(wanted.serving, []networkingv1.Ingress{*ingress}, wanted.accepted) {
		keys, acceptances = append(keys, lost.Key), append(acceptances, lost.Doubt().Key())
	}
	if len(keys) == 0 {
		delete(w.warned, ref)
		return
	}
	message := fmt.Sprintf("the IngressController %s runs %s, which does not enforce %s: restrict access in another way. "+
		"Portico closes its paths until then, or until acceptDifferences has %s",
		w.name, routing.TraitsOf(wanted.serving.Engine).Title, strings.Join(keys, ", "), strings.Join(acceptances, ", "))
	if w.warned[ref] != message {
		w.warned[ref] = message
		w.Events.Add(corev1.ObjectReference{
			APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, UID: ingress.UID,
		}, true, "AccessControlIgnored", message)
	}
}

// withdrawAddresses takes a deleted IngressController's addresses out of its Ingresses.
func withdrawAddresses(ctx context.Context, env part.Env, owner *v1alpha1.IngressController) error {
	if len(owner.Status.Addresses) == 0 {
		return nil
	}
	all, status := store.List(ctx, env.Store, ingresses)
	failures := []error{status.Err}
	for _, ingress := range all {
		if routing.Serves(owner.Status.Serving, ingress) && slices.Equal(addressesOf(ingress), owner.Status.Addresses) {
			failures = append(failures, setAddresses(ctx, env.Cluster.Client, ingress, nil))
		}
	}
	return errors.Join(failures...)
}

func addressesOf(ingress *networkingv1.Ingress) (addresses []string) {
	for _, point := range ingress.Status.LoadBalancer.Ingress {
		addresses = append(addresses, cmp.Or(point.IP, point.Hostname))
	}
	slices.Sort(addresses)
	return addresses
}

func setAddresses(ctx context.Context, api client.StatusClient, ingress *networkingv1.Ingress, addresses []string) error {
	updated := ingress.DeepCopy()
	updated.Status.LoadBalancer.Ingress = nil
	for _, address := range addresses {
		point := networkingv1.IngressLoadBalancerIngress{IP: address}
		if _, err := netip.ParseAddr(address); err != nil {
			point = networkingv1.IngressLoadBalancerIngress{Hostname: address}
		}
		updated.Status.LoadBalancer.Ingress = append(updated.Status.LoadBalancer.Ingress, point)
	}
	ctx, cancel := context.WithTimeout(ctx, patchTimeout)
	defer cancel()
	return client.IgnoreNotFound(api.Status().Patch(ctx, updated, part.GuardedPatch(ingress)))
}
