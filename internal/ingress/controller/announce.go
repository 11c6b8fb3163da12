package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/routing"
)

// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses/status,verbs=patch

const parallelIngresses = 4

// announcer writes an IngressController's addresses into the status of its Ingresses. The engines'
// own ways to do so differ, and give no usable address without a load balancer.
type announcer struct {
	env    part.Env
	client client.Client
	// warned holds the last warning about each Ingress, by its key.
	warned sync.Map
}

func newAnnouncer(mgr ctrl.Manager, env part.Env) (controller.Controller, error) {
	a := &announcer{env: env, client: mgr.GetClient()}
	changed := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*v1alpha1.IngressController).Status, e.ObjectNew.(*v1alpha1.IngressController).Status
		return before.Serving != after.Serving || !slices.Equal(before.Addresses, after.Addresses)
	}}
	return ctrl.NewControllerManagedBy(mgr).Named("ingress-status").
		Watches(&v1alpha1.IngressController{}, handler.EnqueueRequestsFromMapFunc(a.servedBy), builder.WithPredicates(changed)).
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelIngresses}).
		Build(a)
}

func (a *announcer) servedBy(ctx context.Context, object client.Object) (requests []ctrl.Request) {
	var ingresses networkingv1.IngressList
	_ = a.client.List(ctx, &ingresses, client.UnsafeDisableDeepCopy) // A cache that is not ready yet will report every Ingress.
	for i := range ingresses.Items {
		if routing.Serves(object.(*v1alpha1.IngressController).Status.Serving, &ingresses.Items[i]) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&ingresses.Items[i])})
		}
	}
	return requests
}

func (a *announcer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var ingress networkingv1.Ingress
	if err := a.client.Get(ctx, request.NamespacedName, &ingress); err != nil {
		a.warned.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var controllers v1alpha1.IngressControllerList
	if err := a.client.List(ctx, &controllers, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	slices.SortFunc(controllers.Items, func(a, b v1alpha1.IngressController) int { return strings.Compare(a.Name, b.Name) })
	for _, owner := range controllers.Items {
		if owner.DeletionTimestamp != nil || !routing.Serves(owner.Status.Serving, &ingress) {
			continue
		}
		a.warn(&owner, &ingress)
		// While there is no address, as when the Service is made again, the last one stands.
		if len(owner.Status.Addresses) == 0 || slices.Equal(addressesOf(&ingress), owner.Status.Addresses) {
			break
		}
		err := setAddresses(ctx, a.client, &ingress, owner.Status.Addresses)
		if isRace(err) {
			return ctrl.Result{RequeueAfter: soon}, nil
		}
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, nil
}

// warn tells the owner of an Ingress about an access control that has no effect, because the engine does not.
func (a *announcer) warn(owner *v1alpha1.IngressController, ingress *networkingv1.Ingress) {
	var keys []string
	for _, lost := range routing.LostAccessControls(owner.Status.Serving, []networkingv1.Ingress{*ingress}, owner.Spec.AcceptIgnoredAnnotations) {
		keys = append(keys, lost.Key)
	}
	key := client.ObjectKeyFromObject(ingress)
	if len(keys) == 0 {
		a.warned.Delete(key)
		return
	}
	message := fmt.Sprintf("the IngressController %s runs %s, which does not enforce %s: restrict access in another way",
		owner.Name, routing.TraitsOf(owner.Status.Serving.Engine).Title, strings.Join(keys, ", "))
	if earlier, _ := a.warned.Swap(key, message); earlier != message {
		a.env.Events.Add(corev1.ObjectReference{
			APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress", Namespace: ingress.Namespace, Name: ingress.Name, UID: ingress.UID,
		}, true, "AccessControlIgnored", message)
	}
}

// withdraw takes a deleted IngressController's addresses out of its Ingresses.
func withdraw(ctx context.Context, api client.Client, owner *v1alpha1.IngressController) error {
	if len(owner.Status.Addresses) == 0 {
		return nil
	}
	var ingresses networkingv1.IngressList
	failures := []error{api.List(ctx, &ingresses)}
	for _, ingress := range ingresses.Items {
		if routing.Serves(owner.Status.Serving, &ingress) && slices.Equal(addressesOf(&ingress), owner.Status.Addresses) {
			failures = append(failures, setAddresses(ctx, api, &ingress, nil))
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

func setAddresses(ctx context.Context, api client.Client, ingress *networkingv1.Ingress, addresses []string) error {
	updated := ingress.DeepCopy()
	updated.Status.LoadBalancer.Ingress = nil
	for _, address := range addresses {
		point := networkingv1.IngressLoadBalancerIngress{IP: address}
		if _, err := netip.ParseAddr(address); err != nil {
			point = networkingv1.IngressLoadBalancerIngress{Hostname: address}
		}
		updated.Status.LoadBalancer.Ingress = append(updated.Status.LoadBalancer.Ingress, point)
	}
	return client.IgnoreNotFound(api.Status().Patch(ctx, updated, part.GuardedPatch(ingress)))
}

// trimIngress keeps in the cache only what says who serves an Ingress, and how.
func trimIngress(object any) (any, error) {
	if ingress, ok := object.(*networkingv1.Ingress); ok {
		ingress.ManagedFields, ingress.Labels = nil, nil
		ingress.Spec = networkingv1.IngressSpec{IngressClassName: ingress.Spec.IngressClassName}
		maps.DeleteFunc(ingress.Annotations, func(key, _ string) bool {
			return key != routing.ClassAnnotation && !strings.HasPrefix(key, routing.NginxPrefix)
		})
	}
	return object, nil
}
