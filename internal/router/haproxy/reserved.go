package haproxy

import (
	"slices"

	"github.com/portico-k8s/portico/internal/ownership/reserved"
)

func (b *builder) judge(ingress *Ingress, host string) (verdict reserved.Verdict, message string) {
	return b.Objects.Policies.JudgeIn(host, ingress.Ref.Namespace)
}

// permitted drops the rules whose hosts are reserved for other namespaces. undecided says that one of the rest may be.
func (b *builder) permitted(ingress *Ingress, rules []hostRule) (kept []hostRule, undecided bool) {
	kept = slices.DeleteFunc(rules, func(rule hostRule) bool {
		verdict, why := b.judge(ingress, rule.host)
		switch verdict {
		case reserved.Refused:
			b.Report(ingress.Ref, rule.host, reserved.HostReserved, "%s", why)
		case reserved.Unknown:
			undecided = true
			b.Report(ingress.Ref, rule.host, reserved.PolicyUnknown, "%s. Its frontends stay as they are", why)
		}
		return verdict == reserved.Refused
	})
	return kept, undecided
}
