package cli

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	dnsplan "github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// planJSON is one object in the output of `plan -o json`. That is a contract: scripts rely on which keys each kind has.
// A key is left out while it is nil or zero, so a kind that always shows one sets it to a pointer or an empty list.
type planJSON struct {
	Name       string               `json:"name"`
	Backend    *string              `json:"backend,omitzero"`
	Engine     *string              `json:"engine,omitzero"`
	Action     string               `json:"action,omitzero"`
	Mode       string               `json:"mode,omitzero"`
	DryRun     *bool                `json:"dryRun,omitzero"`
	Changes    []changeJSON         `json:"changes"`
	Repair     string               `json:"repair,omitzero"`
	Repairs    []string             `json:"repairs,omitempty"`
	Waiting    string               `json:"waiting,omitzero"`
	Notes      []string             `json:"notes,omitzero"`
	Checked    *int                 `json:"checked,omitzero"`
	Violations []v1alpha1.Violation `json:"violations,omitzero"`
	Problems   []v1alpha1.Problem   `json:"problems,omitzero"`
	Unknown    []string             `json:"unknown"`
}

type changeJSON struct {
	Action    reconcile.Action `json:"action,omitzero"`
	Kind      object.Kind      `json:"kind,omitzero"`
	Namespace string           `json:"namespace,omitzero"`
	Name      string           `json:"name,omitzero"`
	ConfigMap string           `json:"configMap,omitzero"`
	Key       *string          `json:"key,omitzero"`
	State     dnsplan.State    `json:"state,omitzero"`
	Object    string           `json:"object,omitzero"`
	Before    fmt.Stringer     `json:"before,omitzero"`
	After     fmt.Stringer     `json:"after,omitzero"`
	Adopted   bool             `json:"adopted,omitzero"`
	Diff      []string         `json:"diff,omitempty"`
	Details   []string         `json:"details,omitempty"`
	Widens    []string         `json:"widens,omitempty"`
	Recreates bool             `json:"recreates,omitzero"`
}

func encodeCommon(plan reconcile.Plan, encodeChange func(reconcile.Change) changeJSON) planJSON {
	return planJSON{
		Name: plan.Name, Changes: convert(plan.Changes, encodeChange), Notes: plan.Notes,
		Problems: append([]v1alpha1.Problem{}, plan.Problems...), Unknown: append([]string{}, plan.Unknown...),
	}
}

func encodeDNSTarget(plan reconcile.Plan) planJSON {
	encoded := encodeCommon(plan, func(c reconcile.Change) changeJSON {
		return changeJSON{
			Action: c.Action, Name: c.Subject.Name, State: dnsplan.StateAt(c.Stage), Object: c.Object.String(), Before: c.Before, After: c.After,
		}
	})
	encoded.Backend, encoded.DryRun, encoded.Repair = &plan.Mode, &plan.DryRun, strings.Join(plan.Repairs, "; ")
	return encoded
}

func encodeRouter(plan reconcile.Plan) planJSON {
	encoded := encodeCommon(plan, func(c reconcile.Change) changeJSON {
		return changeJSON{
			Action: c.Action, Kind: c.Subject.Kind, Name: c.Subject.Name, State: dnsplan.StateAt(c.Stage), Object: c.Object.String(),
			Adopted: c.Adopts, Diff: c.Details,
		}
	})
	encoded.DryRun, encoded.Repairs, encoded.Waiting = &plan.DryRun, plan.Repairs, plan.Waiting
	return encoded
}

func encodeIngress(plan reconcile.Plan) planJSON {
	encoded := encodeCommon(plan, func(c reconcile.Change) changeJSON {
		return changeJSON{
			Action: c.Action, Kind: c.Subject.Kind, Namespace: c.Subject.Namespace, Name: c.Subject.Name,
			Details: c.Details, Widens: c.Widens, Recreates: c.Recreates,
		}
	})
	encoded.Engine = &plan.Mode
	return encoded
}

func encodePolicy(plan reconcile.Plan) planJSON {
	encoded := encodeCommon(plan, func(c reconcile.Change) changeJSON { return changeJSON{Action: c.Action, Object: c.Subject.String()} })
	encoded.Action, encoded.Checked, encoded.Problems = plan.Mode, &plan.Checked, nil
	encoded.Violations = convert(plan.Problems, func(p v1alpha1.Problem) v1alpha1.Violation {
		return v1alpha1.Violation{Object: p.Object, Section: p.Reason, Message: p.Message}
	})
	return encoded
}

func encodeClusterDNS(plan reconcile.Plan) planJSON {
	encoded := encodeCommon(plan, func(c reconcile.Change) changeJSON {
		return changeJSON{Namespace: c.Subject.Namespace, ConfigMap: c.Subject.Name, Key: &c.Key, Before: c.Before, After: c.After}
	})
	encoded.Mode, encoded.Notes = plan.Mode, append([]string{}, plan.Notes...)
	return encoded
}

// convert never returns nil, which JSON would show as null.
func convert[From, To any](items []From, each func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
