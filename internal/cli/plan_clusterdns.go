package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/observe"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

type clusterDNSPlan struct {
	// Name is empty in the report that says why the objects could not be listed.
	Name    string                  `json:"name"`
	Mode    v1alpha1.ClusterDNSMode `json:"mode,omitempty"`
	Changes []keyChange             `json:"changes"`
	// Notes say what the files lack, and what a roll-out on its way waits for.
	Notes    []string           `json:"notes"`
	Problems []v1alpha1.Problem `json:"problems"`
	// Unknown lists what could not be read. While it is not empty, nothing was decided.
	Unknown []string `json:"unknown"`

	underWay bool
}

type keyChange struct {
	Namespace string `json:"namespace"`
	ConfigMap string `json:"configMap"`
	Key       string `json:"key"`
	Before    string `json:"before"`
	After     string `json:"after"`
}

func newClusterDNSPlan(name string) *clusterDNSPlan {
	return &clusterDNSPlan{Name: name, Changes: []keyChange{}, Notes: []string{}, Problems: []v1alpha1.Problem{}, Unknown: []string{}}
}

func planClusterDNS(ctx context.Context, opened *input) (reports []report) {
	all, err := observe.List(ctx, opened.reader)
	if err != nil {
		unlisted := newClusterDNSPlan("")
		unlisted.Unknown = []string{err.Error()}
		return []report{unlisted}
	}
	for _, object := range all {
		result := newClusterDNSPlan(object.Name)
		if observed, err := observe.Read(ctx, opened.reader, &object, all); err != nil {
			result.Unknown = []string{err.Error()}
		} else {
			observed.FromFiles = opened.files != nil
			result.add(observed, plan.Decide(observed))
		}
		reports = append(reports, result)
	}
	return reports
}

// add leaves the plan's inquiry unanswered, since a workstation seldom reaches pods.
func (p *clusterDNSPlan) add(observed *plan.Observed, decided plan.Plan) {
	main := observed.Object.Spec.ConfigMap
	p.Mode, p.underWay = decided.State.Mode, decided.UnderWay
	if live := decided.Live; live.Value != decided.Wanted {
		p.Changes = append(p.Changes, keyChange{main.Namespace, live.ConfigMap, live.Key, live.Value, decided.Wanted})
	}
	if decided.State.Condition == v1alpha1.ConditionDegraded {
		p.Problems = append(p.Problems, v1alpha1.Problem{Reason: decided.State.Reason, Message: decided.State.Message})
	}
	switch {
	case p.underWay:
		p.Notes = append(p.Notes, "A roll-out is under way, and a further change waits for its end.")
	case observed.FromFiles && observed.CoreDNS.ConfigMap == nil:
		p.Notes = append(p.Notes, fmt.Sprintf("The files lack ConfigMap %s/%s, so only Portico's own text is shown and checked.", main.Namespace, main.Name))
	case observed.FromFiles && observed.CoreDNS.Deployment == nil:
		p.Notes = append(p.Notes, "The files lack CoreDNS's Deployment, so its probes and ports are not checked.")
	}
}

func (p *clusterDNSPlan) verdict() exitStatus {
	switch {
	case len(p.Unknown) > 0:
		return statusCouldNotTell
	case len(p.Changes)+len(p.Problems) > 0 || p.underWay:
		return statusNeedsWork
	}
	return statusFine
}

func (p *clusterDNSPlan) text(out *strings.Builder) {
	out.WriteString(strings.TrimSpace("ClusterDNS " + p.Name))
	if p.Mode != "" {
		fmt.Fprintf(out, " (%s)", p.Mode)
	}
	out.WriteString("\n")
	for _, change := range p.Changes {
		fmt.Fprintf(out, "  ~ update   ConfigMap %s/%s, key %s\n", change.Namespace, change.ConfigMap, change.Key)
		for line := range strings.Lines(udiff.Unified("live", "wanted", change.Before, change.After)) {
			fmt.Fprintf(out, "      %s\n", printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
		}
	}
	writeProblems(out, p.Problems)
	writeUnknowns(out, p.Unknown)
	for _, note := range p.Notes {
		fmt.Fprintf(out, "  %s\n", note)
	}
	if p.verdict() == statusFine {
		out.WriteString("  No changes.\n")
	}
}
