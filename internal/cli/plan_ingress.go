package cli

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/observe"
	"github.com/portico-k8s/portico/internal/ingress/plan"
)

type ingressPlan struct {
	Name     string             `json:"name"`
	Engine   string             `json:"engine"`
	Changes  []objectChange     `json:"changes"`
	Problems []v1alpha1.Problem `json:"problems"`
	// Unknown lists what could not be read. While it is not empty, nothing was decided.
	Unknown []string `json:"unknown"`
}

type objectChange struct {
	Action    plan.Action `json:"action"`
	Kind      string      `json:"kind"`
	Namespace string      `json:"namespace,omitempty"`
	Name      string      `json:"name"`
	Details   []string    `json:"details,omitempty"`
	// Widens says how the change lets more clients in.
	Widens []string `json:"widens,omitempty"`
	// Recreates says that the object is deleted and made again, now or once it has been adopted.
	Recreates bool `json:"recreates,omitempty"`
}

func planIngress(ctx context.Context, opened *input) (plans []report) {
	var controllers v1alpha1.IngressControllerList
	if err := opened.reader.List(ctx, &controllers); err != nil && !meta.IsNoMatchError(err) {
		return []report{ingressPlan{Changes: []objectChange{}, Problems: []v1alpha1.Problem{}, Unknown: []string{"listing IngressControllers: " + err.Error()}}}
	}
	for _, controller := range controllers.Items {
		result := ingressPlan{Name: controller.Name, Engine: string(controller.Spec.Engine), Changes: []objectChange{}, Problems: []v1alpha1.Problem{}, Unknown: []string{}}
		if observed, err := observe.Read(ctx, opened.reader, &controller); err != nil {
			result.Unknown = append(result.Unknown, err.Error())
		} else {
			result.add(plan.Decide(observed))
		}
		plans = append(plans, result)
	}
	return plans
}

func (p *ingressPlan) add(decided plan.Plan) {
	for _, change := range decided.Changes {
		p.Changes = append(p.Changes, objectChange{
			Action: change.Action, Kind: change.Ref.Kind.Kind, Namespace: change.Ref.Namespace, Name: change.Ref.Name,
			Details: change.Details, Widens: change.Widens, Recreates: change.Recreates,
		})
	}
	p.Problems = append(p.Problems, decided.Problems...)
	if decided.RecreateRequired != "" {
		p.Problems = append(p.Problems, v1alpha1.Problem{Reason: v1alpha1.ConditionRecreateRequired, Message: decided.RecreateRequired})
	}
}

func (p ingressPlan) verdict() exitStatus {
	switch {
	case len(p.Unknown) > 0:
		return statusCouldNotTell
	case len(p.Changes)+len(p.Problems) > 0:
		return statusNeedsWork
	}
	return statusFine
}

func (p ingressPlan) text(out *strings.Builder) {
	if p.Name == "" {
		out.WriteString("IngressControllers\n")
	} else {
		fmt.Fprintf(out, "IngressController %s (%s)\n", p.Name, p.Engine)
	}
	signs := map[plan.Action]string{plan.Create: "+", plan.Update: "~", plan.Adopt: "~", plan.Recreate: "!", plan.Delete: "-"}
	for _, change := range p.Changes {
		fmt.Fprintf(out, "  %s %-8s %s %s\n", signs[change.Action], change.Action, change.Kind, strings.TrimPrefix(change.Namespace+"/"+change.Name, "/"))
		for _, detail := range change.Details {
			fmt.Fprintf(out, "      %s\n", printable(detail))
		}
		for _, way := range change.Widens {
			fmt.Fprintf(out, "      WIDENS ACCESS: %s\n", printable(way))
		}
		if change.Recreates {
			out.WriteString("      RECREATES: traffic stops until its successor works\n")
		}
	}
	writeProblems(out, p.Problems)
	writeUnknowns(out, p.Unknown)
	if p.verdict() == statusFine {
		out.WriteString("  No changes.\n")
	}
}
