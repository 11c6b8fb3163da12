package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// planSection is one part's share of a plan.
type planSection struct {
	// key names the section's list in JSON.
	key string
	// plan returns one report for each of the part's objects. What it could not read is a report too.
	plan func(context.Context, *input) []report
}

var planSections = []planSection{
	{"dnsTargets", planDNS},
	{"exposurePolicies", planPolicies},
	{"ingressControllers", planIngress},
	{"routers", planRouters},
	{"clusterDNSes", planClusterDNS},
}

func planCommand() *cobra.Command {
	return reportCommand(&cobra.Command{
		Use:   "plan",
		Short: "Show what would change, and write nothing",
		Long: "Plan reads the objects and every backend, and decides as an operator that started now would.\n" +
			"Exit status: 0 nothing to do, 2 changes pending or problems found, 1 something could not be read.",
		Example: "  portico plan\n  portico plan -f examples/homelab -o json",
	}, func(ctx context.Context, opened *input) (report, error) {
		var result planView
		for _, section := range planSections {
			result = append(result, section.plan(ctx, opened))
		}
		if len(slices.Concat(result...)) == 0 {
			return result, opened.noTargets
		}
		return result, nil
	})
}

// planView holds the reports of each of planSections.
type planView [][]report

func (v planView) MarshalJSON() ([]byte, error) {
	sections := map[string][]report{}
	for i, section := range planSections {
		sections[section.key] = append([]report{}, v[i]...)
	}
	return json.Marshal(sections)
}

func (v planView) text(out *strings.Builder) {
	reports := slices.Concat(v...)
	if len(reports) == 0 {
		out.WriteString("The cluster has none of Portico's objects.\n")
	}
	for i, one := range reports {
		if i > 0 {
			out.WriteString("\n")
		}
		one.text(out)
	}
}

func (v planView) verdict() exitStatus {
	status := statusFine
	for _, one := range slices.Concat(v...) {
		status = worse(status, one.verdict())
	}
	return status
}
