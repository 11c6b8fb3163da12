package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// checkResolution finds the names that are published as their objects ask, and still give no address.
func (c *checker) checkResolution(target topology.Target) {
	for _, line := range target.Lines {
		host := line.Stored.Name
		// The alias for a challenge or a key may well lead to a name that is there only at times, or has only text.
		if len(line.Claimants) == 0 || hasUnderscore(host) || !isAlias(c.model.Name(host), target.Ref) {
			continue
		}
		if end := c.model.Resolve(target, host); end.Fails() {
			c.record(line.Claimants[0], Unresolved(target.Ref, line.Claimants[0], host, end))
		}
	}
	for _, host := range c.model.Unaddressed(target) {
		end := c.model.Resolve(target, host)
		if !end.Fails() || end.Wildcard == "" || hasUnderscore(host) {
			continue
		}
		if owner, claimed := claimantOf(c.model.Name(end.Wildcard), target.Ref); claimed {
			c.record(owner, Unresolved(target.Ref, owner, host, end))
		}
	}
}

func hasUnderscore(host string) bool { return strings.Contains("."+host, "._") }

func isAlias(name *topology.Name, target object.Ref) bool {
	return name != nil && slices.ContainsFunc(name.Answers, func(answer topology.Answer) bool {
		return answer.Target == target && answer.Should.Has(record.CNAME)
	})
}

func claimantOf(name *topology.Name, target object.Ref) (_ object.Ref, found bool) {
	for i := 0; name != nil && i < len(name.Answers); i++ {
		if answer := name.Answers[i]; answer.Target == target && len(answer.Claimants) > 0 {
			return answer.Claimants[0], true
		}
	}
	return object.Ref{}, false
}

// Unresolved is the finding on a host whose Resolution fails.
func Unresolved(target, owner object.Ref, host string, end topology.Resolution) Finding {
	code, cause := AliasLeadsNowhere, fmt.Sprintf("%s in %s is an alias that leads to %s, which ", host, target, end.Name)
	if end.Name == host && end.Outcome != topology.Loop {
		code, cause = WildcardHidden, fmt.Sprintf("%s in %s ", host, target)
	}
	cause += map[topology.Outcome]string{
		topology.NoName: "does not exist", topology.NoAddress: "has no address", topology.Loop: "leads on in a loop",
	}[end.Outcome]
	if end.Wildcard != "" {
		cause += fmt.Sprintf(": the records at %s keep %s from answering for it", end.HiddenBy, end.Wildcard)
	}
	finding := NewFinding(code, owner, "%s", cause)
	finding.Topic = Topic{Host: host, Via: target}
	if code == WildcardHidden {
		finding.Topic.Host = end.Wildcard
	}
	return finding
}
