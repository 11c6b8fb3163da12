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
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/rules"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	notEnforced fault.Reason = "NotEnforced"

	// An API server loads changed policies about once a second.
	probePatience = 10 * time.Second
	probeInterval = 200 * time.Millisecond
)

// prober asks the API server what it enforces. It has a client of its own, to read warnings.
type prober struct{ client rest.Interface }

func newProber(api listwatch.API) (*prober, error) {
	client, err := apiutil.RESTClientForGVK(v1alpha1.GroupVersion.WithKind(kind), false, false, api.Config, serializer.NewCodecFactory(api.Scheme), api.HTTP)
	return &prober{client}, err
}

// await returns nil once every probe has had its answer.
func (p *prober) await(ctx context.Context, policy *rules.Policy, probes []admission.Probe) error {
	deadline := time.Now().Add(probePatience)
	for _, probe := range probes {
		for {
			err := p.send(ctx, policy, probe)
			if err == nil {
				break
			}
			if time.Now().After(deadline) {
				return fault.New(notEnforced, "%w", err)
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(probeInterval):
			}
		}
	}
	return nil
}

func (p *prober) send(ctx context.Context, policy *rules.Policy, probe admission.Probe) error {
	result := p.client.Patch(types.MergePatchType).Resource("exposurepolicies").Name(policy.Name).SubResource("status").
		Param("dryRun", metav1.DryRunAll).Param("fieldManager", probe.Name).Body([]byte("{}")).
		WarningHandlerWithContext(rest.NoWarnings{}).Timeout(probePatience).Do(ctx)
	err := result.Error()
	refused := func(phrase string) bool { return apierrors.IsForbidden(err) && strings.Contains(err.Error(), phrase) }
	warned := func(phrase string) bool {
		return slices.ContainsFunc(result.Warnings(), func(warning net.WarningHeader) bool { return strings.Contains(warning.Text, phrase) })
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
