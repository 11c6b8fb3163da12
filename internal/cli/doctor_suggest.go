package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	policyplan "github.com/portico-k8s/portico/internal/policy/plan"
	policyread "github.com/portico-k8s/portico/internal/policy/read"
)

// suggestPolicy fails unless it has seen every host, since the policy would refuse those that it missed.
func suggestPolicy(ctx context.Context, from doctor.Source) (string, error) {
	uses, err := policyread.ListKinds(ctx, from.Store, nil, policyplan.KindsWithHosts()).Uses()
	if err == nil {
		err = from.PreviewsErr
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell who uses which hosts: %w", err)
	}
	for _, preview := range from.Previews { // These add the names from templates and listeners.
		if len(preview.Unreadable) > 0 {
			return "", fmt.Errorf("cannot tell which names the DNSTarget %s publishes: %s", preview.Target.Name, preview.Unreadable[0])
		}
		for _, line := range preview.Lines {
			for _, claimant := range line.Claimants {
				uses = append(uses, policyplan.Use{Host: line.Stored.Name, Object: claimant})
			}
		}
	}
	suggestion, err := policyplan.Suggest(uses)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString("# Each host is reserved for the namespaces that use it now. Review them, and then change the action to Deny.\n")
	var catchAlls []string
	for _, use := range suggestion.CatchAlls {
		catchAlls = append(catchAlls, fmt.Sprintf("%s has %.100s", use.Object, use.Host))
	}
	writeComments(&out, "These can catch any host, so their namespaces are in anyHostNamespaces", catchAlls)
	for _, policy := range suggestion.Policies {
		document, err := asYAML(policy)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "---\n%s", document)
	}
	return out.String(), nil
}
