package traefik

import (
	"slices"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

func (p place) guards(theirs provided) traffic.Guards {
	ingress := p.location.Ingress
	guards := traffic.Guards{Ranges: slices.Concat(ingress.Allow, ingress.Deny)}
	guards.MaxBodyBytes, _ = theirs.bodyLimit()
	if p.asksSession() {
		guards.Session = ingress.AuthURL
	}
	if ingress.Users != nil && !p.location.SkipsAuth(p.config) {
		guards.Password = ingress.Users.Secret
	}
	return guards
}

// way is the guards for the requests that meet a condition.
type way struct {
	when  condition
	steps []step
}

// ways returns the guards of the location. The last has no condition.
func (p place) ways(theirs provided) []way {
	ingress, guards := p.location.Ingress, p.guards(theirs)
	var logins []step
	if guards.Password != "" {
		_, read := p.objects.Secrets[guards.Password]
		logins = append(logins, password(ingress, !read))
	}
	snippet := len(p.snippetDoubts()) > 0
	var unvouched []step
	if guards.Session != "" && ingress.AuthHeaders != nil {
		unvouched = []step{clearHeaders(ingress.AuthHeaders...)}
		if others := lookalikes(ingress.AuthHeaders); others != nil {
			logins = append(logins, removeHeaders(others))
		}
	}
	if guards.Session != "" || snippet {
		logins = slices.Concat(logins, []step{clearAuthHeaders}, p.sessionSteps(theirs, snippet, unvouched))
	}
	// Where the loss of satisfy was accepted, all guards stay.
	if ingress.AnyGuard && logins != nil && !snippet && !p.settings.Accepted.Covers(traffic.Doubt{Ingress: ingress.String(), Cause: nginx.Prefix + "satisfy"}) {
		direct := traffic.Subtract(admitted(ingress), p.settings.proxies())
		if ingress.Allow == nil || len(direct) == 0 || p.settings.strategy() != nil {
			return []way{{steps: logins}}
		}
		return []way{{fromPeers(direct), unvouched}, {steps: logins}}
	}
	ways := p.rangeChecks(ingress)
	for i := range ways {
		ways[i].steps = append(ways[i].steps, logins...)
	}
	return ways
}

// sessionSteps ask the service at auth-url. Only the provider's middleware runs snippets, and it does not replace the global headers.
func (p place) sessionSteps(theirs provided, snippet bool, unvouched []step) []step {
	ingress := p.location.Ingress
	if !p.asksSession() || ingress.AuthBy != nginx.KeyGlobalAuth {
		return []step{theirs.session()}
	}
	global := p.globalAuth()
	if global == nil {
		return append([]step{theirs.session()}, unvouched...) // The service may need one of them, such as Authorization.
	}
	if global.signIn != "" {
		p.relays[global.relay] = global
	}
	if snippet {
		return append(global.steps(ingress), theirs.session())
	}
	return global.steps(ingress)
}

// rangeChecks judge the client behind a trusted proxy, and otherwise the peer. One middleware can only do one of the two.
func (p place) rangeChecks(ingress *nginx.Ingress) []way {
	if ingress.Allow == nil && ingress.Deny == nil {
		return []way{{}}
	}
	proxies, chosen := p.settings.proxies(), p.settings.strategy()
	ways := []way{{steps: []step{allowList(ingress, chosen)}}}
	if len(proxies) == 0 || chosen != nil {
		return ways
	}
	return append([]way{
		{fromPeers(proxies).and(throughProxies), []step{allowList(ingress, &ipStrategy{ExcludedIPs: texts(proxies)})}},
		{fromPeers(proxies).and(throughProxy), []step{allowList(ingress, &ipStrategy{Depth: 1})}},
	}, ways...)
}
