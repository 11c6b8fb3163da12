package controller

import (
	"context"
	"maps"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/admission"
)

var generatedResources = map[object.Kind]string{
	admission.PolicyKind: "validatingadmissionpolicies", admission.BindingKind: "validatingadmissionpolicybindings",
}

// proofs remembers which generation of each policy was shown to be enforced.
type proofs struct {
	mutex  sync.Mutex
	proven map[string]generation
}

type generation struct {
	uid    types.UID
	number int64
}

// begin reports whether this generation is proven. It counts as proven from now on, unless it is forgotten,
// so that a change which comes in the middle of a pass is not lost.
func (p *proofs) begin(policy metav1.Object) (proven bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.proven == nil {
		p.proven = map[string]generation{}
	}
	before, now := p.proven[policy.GetName()], generation{policy.GetUID(), policy.GetGeneration()}
	p.proven[policy.GetName()] = now
	return before == now
}

func (p *proofs) forget(policy string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.proven, policy)
}

func (p *proofs) policies() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Keys(p.proven))
}

// followGenerated has a policy looked at again whenever one of its objects may have changed.
func followGenerated(ctx context.Context, api listwatch.API, proofs *proofs, enqueue func(policy string)) error {
	for objectKind, resource := range generatedResources {
		source, err := api.Source(admissionv1.SchemeGroupVersion.WithResource(resource), string(objectKind))
		if err != nil {
			return err
		}
		go listwatch.Follow(ctx, source, func(changed runtime.Object) string { return changed.(metav1.Object).GetName() }, drift{proofs, enqueue})
	}
	return nil
}

// drift is a listwatch.Sink of names.
type drift struct {
	proofs  *proofs
	enqueue func(policy string)
}

func (d drift) Put(name string) {
	if policy, generated := admission.Owner(name); generated {
		d.doubt(policy)
	}
}

func (d drift) Delete(name string) { d.Put(name) }

// Replace also finds the objects of a policy that was deleted while Portico was down.
func (d drift) Replace(names []string) {
	for _, name := range names {
		d.Put(name)
	}
	d.Fail(nil)
}

// Fail is called at each retry, so the objects are polled for as long as they cannot be watched.
func (d drift) Fail(error) {
	for _, policy := range d.proofs.policies() {
		d.doubt(policy)
	}
}

func (d drift) doubt(policy string) {
	d.proofs.forget(policy)
	d.enqueue(policy)
}
