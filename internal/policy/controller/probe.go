package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	notEnforced fault.Reason = "NotEnforced"

	// An API server loads changed policies about once a second.
	probeTimeout  = 10 * time.Second
	probeInterval = 200 * time.Millisecond
)

// awaitProbes asks the API server what it enforces, and returns nil once every probe has had its answer.
func awaitProbes(ctx context.Context, api *kube.Cluster, policy *plan.Policy, probes []admission.Probe) error {
	// Only a REST client hands over the warnings of one request.
	kind := v1alpha1.GroupVersion.WithKind(string(object.ExposurePolicy))
	client, err := apiutil.RESTClientForGVK(kind, false, false, api.Config, serializer.NewCodecFactory(api.Scheme), api.HTTP)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(probeTimeout)
	for _, probe := range probes {
		for {
			err := sendProbe(ctx, client, policy, probe)
			if err == nil {
				break
			}
			if time.Now().After(deadline) {
				return fault.New(notEnforced, "%w", err)
			}
			if !background.Sleep(ctx, probeInterval) {
				return ctx.Err()
			}
		}
	}
	return nil
}

func sendProbe(ctx context.Context, client rest.Interface, policy *plan.Policy, probe admission.Probe) error {
	result := client.Patch(types.MergePatchType).Resource("exposurepolicies").Name(policy.Name).SubResource("status").
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", probe.Name).Body([]byte("{}")).
		WarningHandlerWithContext(rest.NoWarnings{}).Timeout(probeTimeout).Do(ctx)
	err := result.Error()
	refused := func(text string) bool { return apierrors.IsForbidden(err) && strings.Contains(err.Error(), text) }
	warned := func(text string) bool {
		return slices.ContainsFunc(result.Warnings(), func(warning net.WarningHeader) bool { return strings.Contains(warning.Text, text) })
	}
	answered := refused
	if policy.Warn {
		answered = warned
	}
	switch reacted := refused(probe.Name) || warned(probe.Name); {
	case err != nil && !refused(probe.Name):
		return fmt.Errorf("the dry-run request that tests %s failed: %w", probe.Name, err)
	case probe.Answer == "" && !reacted, probe.Answer != "" && answered(probe.Answer):
		return nil
	case reacted:
		return fmt.Errorf("the API server still runs an earlier %s %s; see whether something else writes it", admission.PolicyKind, probe.Name)
	default:
		return fmt.Errorf("the API server does not run the %[1]s %[2]s; turn its admission plugin %[1]s on", admission.PolicyKind, probe.Name)
	}
}
