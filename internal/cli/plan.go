package cli

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	clusterdns "github.com/portico-k8s/portico/internal/clusterdns/controller"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	ingress "github.com/portico-k8s/portico/internal/ingress/controller"
	"github.com/portico-k8s/portico/internal/kube/object"
	policy "github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/internal/reconcile"
	router "github.com/portico-k8s/portico/internal/router/controller"
)

// planSection is where one part's plans come from, and how they are laid out.
type planSection struct {
	kind  object.Kind
	plans func(context.Context, *input) []reconcile.Plan
	// key names the section's list in JSON, and encode gives an element of it.
	key    string
	encode func(reconcile.Plan) planJSON
	// unlisted is the title of a plan that has no name.
	unlisted string
	// columns gives the line of a change, after its sign, for the object of this name.
	columns func(change reconcile.Change, name string) []string
	// counts ends a plan with the number of its changes, and audits with that of the objects checked.
	counts, audits bool
}

var planSections = []planSection{
	{
		kind: object.DNSTarget, key: "dnsTargets", encode: encodeDNSTarget, columns: hostColumns, counts: true,
		plans: func(ctx context.Context, in *input) []reconcile.Plan {
			return dns.Plans(ctx, in.config, in.shared, in.store)
		},
	},
	{
		kind: object.ExposurePolicy, key: "exposurePolicies", encode: encodePolicy, columns: admissionColumns, audits: true,
		unlisted: "ExposurePolicies",
		plans:    func(ctx context.Context, in *input) []reconcile.Plan { return policy.Plans(ctx, in.store) },
	},
	{
		kind: object.IngressController, key: "ingressControllers", encode: encodeIngress, columns: objectColumns,
		unlisted: "IngressControllers",
		plans:    func(ctx context.Context, in *input) []reconcile.Plan { return ingress.Plans(ctx, in.store) },
	},
	{
		kind: object.Router, key: "routers", encode: encodeRouter, columns: itemColumns, counts: true,
		plans: func(ctx context.Context, in *input) []reconcile.Plan {
			var operator router.Operator
			if in.operator != nil {
				operator = in.operator
			}
			return router.Plans(ctx, in.config, in.store, in.shared.Limiters, operator)
		},
	},
	{
		kind: object.ClusterDNS, key: "clusterDNSes", encode: encodeClusterDNS, columns: objectColumns,
		unlisted: "ClusterDNS",
		plans: func(ctx context.Context, in *input) []reconcile.Plan {
			return clusterdns.Plans(ctx, in.store)
		},
	},
}

func planCommand() *cobra.Command {
	return reportCommand(&cobra.Command{
		Use:   "plan",
		Short: "Show what would change, and write nothing",
		Long: "Plan reads the objects and every backend, and decides as an operator that started now would.\n" +
			"Exit status: 0 nothing to do, 2 changes pending or problems found, 1 something could not be read.",
		Example: "  portico plan\n  portico plan -f examples/homelab -o json",
	}, func(ctx context.Context, opened *input) (report, error) {
		result := planView{}
		for _, section := range planSections {
			if plans := section.plans(ctx, opened); len(plans) > 0 {
				for i := range plans {
					plans[i].Notes = slices.Concat(plans[i].Notes, opened.notes())
				}
				result[section.kind] = plans
			}
		}
		if len(result) == 0 {
			return result, opened.noTargets
		}
		return result, nil
	})
}

// planView holds the plans of each kind that has any.
type planView map[object.Kind][]reconcile.Plan

func (v planView) MarshalJSON() ([]byte, error) {
	lists := map[string][]planJSON{}
	for _, section := range planSections {
		lists[section.key] = convert(v[section.kind], section.encode)
	}
	return json.Marshal(lists)
}

func (v planView) text(out *strings.Builder) {
	if len(v) == 0 {
		out.WriteString("The cluster has none of Portico's objects.\n")
	}
	separator := ""
	for _, section := range planSections {
		for _, one := range v[section.kind] {
			out.WriteString(separator)
			section.write(out, one)
			separator = "\n"
		}
	}
}

func (v planView) verdict() exitStatus {
	all := slices.Concat(slices.Collect(maps.Values(v))...)
	return statusOf(
		slices.ContainsFunc(all, func(one reconcile.Plan) bool { return len(one.Unknown) > 0 }),
		slices.ContainsFunc(all, func(one reconcile.Plan) bool { return !one.UpToDate() || len(one.Problems) > 0 || one.Waiting != "" }),
	)
}
