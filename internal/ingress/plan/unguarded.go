package plan

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing"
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

// closesGuards reports whether the pods need the sidecar that closes such Ingresses.
func (o *Observed) closesGuards(serving v1alpha1.IngressServing) bool {
	if o.GuardedUnknown {
		return o.hasSidecar()
	}
	_, waits := o.noticeEnds()
	return len(o.unguarded(serving)) > 0 && !waits
}

func (o *Observed) hasSidecar() bool { return workload.Sidecar(o.latest().template).Name != "" }

// noticeEnds says when the Notice ends, and reports whether that is still to come. This release makes the admission policy
// before the service account, so a policy that is younger shows when the operator was upgraded.
func (o *Observed) noticeEnds() (when string, waits bool) {
	policy := o.own(workload.AdmissionRef(o.Controller))
	account := o.own(workload.Ref{Kind: workload.ServiceAccount, Namespace: o.Controller.Spec.Namespace, Name: o.Controller.WorkloadName()})
	switch {
	case account == nil || o.hasSidecar() || o.Controller.Spec.NginxCompatibility != nil:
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
