package read

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/policy/admission"
)

// Admission lists all ValidatingAdmissionPolicies and bindings, Portico's or not.
func Admission(ctx context.Context, reader client.Reader) (objects admission.Objects, err error) {
	var policies admissionv1.ValidatingAdmissionPolicyList
	var bindings admissionv1.ValidatingAdmissionPolicyBindingList
	for _, list := range []client.ObjectList{&policies, &bindings} {
		if err := reader.List(ctx, list); err != nil {
			return objects, fmt.Errorf("cannot list the admission policies and their bindings: %w", err)
		}
	}
	for i := range policies.Items {
		objects.Policies = append(objects.Policies, &policies.Items[i])
	}
	for i := range bindings.Items {
		objects.Bindings = append(objects.Bindings, &bindings.Items[i])
	}
	return objects, nil
}
