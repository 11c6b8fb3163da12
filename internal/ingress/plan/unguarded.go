package plan

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Notice is how long an Ingress that an earlier release served without its guard stays open, while the status says that it will be closed.
const Notice = 24 * time.Hour

// unguarded returns the guards of stored Ingresses that an engine which reads its own annotations does not enforce.
func (o *Observed) unguarded(serving v1alpha1.IngressServing) []routing.Ignored {
	if serving.NginxAnnotations {
		return nil
	}
	return routing.LostAccessControls(serving, o.Guarded, traffic.AcceptedBy(&o.Controller.Spec))
}

// needsSidecar reports whether the pods need the sidecar that closes such Ingresses, and keeps a path with its holder.
// Pods that have it keep it, so that no tenant can have them replaced again and again.
func (o *Observed) needsSidecar(serving v1alpha1.IngressServing) bool {
	if o.GuardedUnknown || o.hasSidecar() {
		return o.hasSidecar()
	}
	if len(o.unguarded(serving)) > 0 {
		_, waits := o.noticeEnds()
		return !waits
	}
	// Without an image, a tenant's Ingress would hold the whole spec back.
	return len(o.Contested) > 0 && (o.SidecarImage != "" || !o.Applies)
}

// seenHolders returns what the first sidecars must be told, until one of them has taken it over.
func (o *Observed) seenHolders() map[string]string {
	record := o.own(workload.Ref{Kind: workload.ConfigMap, Namespace: o.Controller.Spec.Namespace, Name: o.Controller.WorkloadName() + traefik.HoldersSuffix})
	if record != nil {
		return traefik.ReadSeen(dataOf(record))
	}
	seen := maps.Clone(o.Contested)
	maps.DeleteFunc(seen, func(_, holder string) bool { return holder == "" })
	return seen
}

func (o *Observed) hasSidecar() bool { return workload.Sidecar(o.latest().template).Name != "" }

// noticeEnds says when the Notice ends, and reports whether that is still to come. This release makes the admission policy
// before the service account, so a policy that is younger shows when the operator was upgraded.
func (o *Observed) noticeEnds() (when string, waits bool) {
	policy := o.own(workload.AdmissionRef(o.Controller))
	account := o.own(workload.Ref{Kind: workload.ServiceAccount, Namespace: o.Controller.Spec.Namespace, Name: o.Controller.WorkloadName()})
	switch {
	case account == nil || o.NoAdmission || o.hasSidecar() || o.Controller.Spec.NginxCompatibility != nil:
		return "", false
	case policy == nil:
		return "24 hours after this release has applied the spec", true
	}
	since := policy.GetCreationTimestamp().Time
	return "from " + since.Add(Notice).UTC().Format(time.RFC3339), since.After(account.GetCreationTimestamp().Time) && o.Now.Before(since.Add(Notice))
}

// reportNotice holds nothing back. While the Ingresses are unknown, what it last said stands.
func (p *Plan) reportNotice(o *Observed) {
	if last := meta.FindStatusCondition(o.Controller.Status.Conditions, v1alpha1.ConditionDegraded); o.GuardedUnknown {
		if last != nil && last.Reason == ReasonServedUnguarded {
			p.report(last.Reason, last.Message)
		}
		return
	}
	var names, keys []string
	for _, lost := range o.unguarded(o.serving()) {
		names, keys = append(names, "Ingress "+lost.String()), append(keys, lost.Doubt().Key())
	}
	if when, waits := o.noticeEnds(); waits && len(names) > 0 {
		p.report(ReasonServedUnguarded, fmt.Sprintf("%s does not enforce some access controls, and their paths will answer 503 %s: %s. "+
			"Replace them, set nginxCompatibility, or add to acceptDifferences: %s", o.serving().Engine, when, strings.Join(names, ", "), quoted(keys)))
	}
}
