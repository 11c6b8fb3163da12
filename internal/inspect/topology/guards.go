package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// Guards returns what stands before a rule, and whether each is shown to be in force: under every engine that serves it,
// over HTTP and HTTPS, and by every way to the pods. host and path may be empty, for any request that the rule takes.
func (m *Model) Guards(claim *Claim, rule source.Rule, host, path string) []source.Guard {
	guards := slices.Clone(rule.Guards)
	if claim.ingress != nil {
		guards = append(guards, claim.modelled(rule, host, path)...)
	}
	for i := range guards {
		guard := &guards[i]
		if guard.Kind == source.AllowList && platform.OpensToAll(guard.Values) {
			// Which address it judges, and whether the controller reads it, then makes no difference.
			guard.InForce, guard.Reason, guard.Misled, guard.Unseen = routing.No, "it has a range that holds every address", "", nil
		} else if guard.InForce == routing.Yes && guard.JudgesAddress() {
			m.judgePeers(claim, guard)
		}
		m.judgeBypass(claim, rule, guard)
	}
	return guards
}

// judgeBypass weakens a guard if requests may reach the rule's pods without passing it. Nothing is unreadable then.
func (m *Model) judgeBypass(claim *Claim, rule source.Rule, guard *source.Guard) {
	if guard.InForce != routing.Yes {
		return
	}
	if around := m.around(claim, rule); len(around) > 0 {
		guard.InForce, guard.Reason = routing.Unknown, fmt.Sprintf("%s leads to the same pods around the controller", around[0].Service)
	} else if twin := m.twinOf(claim, rule); twin != nil {
		guard.InForce, guard.Reason = routing.Unknown, fmt.Sprintf("%s has the same rule, and the files do not say which is older", twin.Object)
	}
}

// twinKey holds what two rules share if only their age decides between them.
type twinKey struct {
	entry      *source.EntryPoint
	host, path string
	exact      bool
}

func twinKeyOf(claim *Claim, rule source.Rule) (_ twinKey, undated bool) {
	return twinKey{claim.EntryPoint, claim.Host, rule.Path, rule.Type == source.Exact},
		claim.ingress != nil && claim.ingress.CreationTimestamp.IsZero() && !rule.Conditional && rule.Type != source.Default && rule.Lane == ""
}

// twinOf returns another Ingress with the same rule, if neither has been created yet.
func (m *Model) twinOf(claim *Claim, rule source.Rule) *Claim {
	if m.undated == nil {
		m.undated = map[twinKey][]*Claim{}
		for _, name := range m.Names {
			for _, one := range name.Claims {
				for _, theirs := range one.Rules {
					if key, undated := twinKeyOf(one, theirs); undated && len(m.undated[key]) < 2 {
						m.undated[key] = source.AppendNew(m.undated[key], one)
					}
				}
			}
		}
	}
	key, undated := twinKeyOf(claim, rule)
	for _, other := range m.undated[key] {
		if undated && other != claim {
			return other
		}
	}
	return nil
}

// weaken never makes a guard surer than it is.
func weaken(guard *source.Guard, to routing.Support, format string, args ...any) {
	if guard.InForce == routing.Yes || (guard.InForce == routing.Unknown && to == routing.No) {
		err := fmt.Errorf(format, args...)
		guard.InForce, guard.Unseen = to, nil
		if guard.Reason, _, _ = strings.Cut(err.Error(), "\n"); to == routing.Unknown {
			guard.Unseen = err
		}
	}
}

// mislead is weaken for a guard that is shown to judge another address than the client's.
func mislead(guard *source.Guard, fix, format string, args ...any) {
	if guard.InForce != routing.No {
		weaken(guard, routing.No, format, args...)
		guard.Misled = fix
	}
}
