package explain

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

// match is a rule with its object.
type match struct {
	*topology.Claim
	source.Rule

	// doubt is why the rule may not take the request after all.
	doubt error
	// reached is false for a rule that is only listed, since none takes the request.
	reached bool
	// listener is the one on which it takes the request, if it has listeners.
	listener source.Listener
}

// match returns the one of the candidates that takes the request. A bare host that has none for "/" gets all of its rules.
func (b *branch) match(all []match) []match {
	if b.Scheme == "" && b.Port != 0 {
		if i := slices.IndexFunc(b.Streams, func(stream source.Stream) bool { return stream.Port == b.Port }); i >= 0 {
			own := &topology.Claim{Object: b.managedRef(), Route: source.Route{EntryPoint: b.EntryPoint}}
			return []match{{Claim: own, Rule: source.Rule{Type: source.Connection, Backends: []source.Backend{b.Streams[i].Backend}}}}
		}
		if slices.ContainsFunc(all, b.isOnPort) {
			all = slices.DeleteFunc(all, func(one match) bool { return !b.isOnPort(one) })
		}
	}
	var fitting []match
	for _, one := range all {
		fitting = append(fitting, b.reach(one)...)
	}
	if len(fitting) == 0 && b.Path == "" {
		return all
	}
	// A bare host is asked about for what it serves, and not for its redirect to HTTPS.
	if slices.ContainsFunc(fitting, func(one match) bool { return one.listener.Protocol == "HTTPS" || one.listener.Protocol == "TLS" }) {
		fitting = slices.DeleteFunc(fitting, func(one match) bool { return one.listener.Protocol == "HTTP" && one.Redirect != "" && b.Scheme == "" })
	}
	return winnersOfLanes(fitting)
}

// reach returns a rule once for each listener on which it may take the request.
func (b *branch) reach(one match) (ways []match) {
	request := b.asked()
	request.Forwarded = slices.ContainsFunc(b.addresses, func(address string) bool { return !b.Has(address) })
	may, doubt := b.takes(one, request.Path)
	if !may {
		return nil
	}
	try := func(way match) {
		if may, unsure := way.Admits(request); may {
			way.reached, way.doubt = true, cmp.Or(doubt, unsure)
			if way.Location != nil {
				way.Redirect = way.Location(request)
			}
			ways = append(ways, way)
		}
	}
	if len(one.Listeners) == 0 {
		try(one)
	}
	for _, one.listener = range one.Listeners {
		if b.listens(one.listener) && (len(one.Ports) == 0 || slices.Contains(one.Ports, one.listener.Port)) {
			request.Scheme, request.Port = schemes[one.listener.Protocol], one.listener.Port
			try(one)
		}
	}
	return ways
}

// candidates returns the rules for the request's host, scheme and port.
func (b *branch) candidates() (all []match) {
	for _, claim := range b.claims {
		if !claim.Matches(b.Host) || (len(claim.Listeners) > 0 && !slices.ContainsFunc(claim.Listeners, b.listens)) {
			continue
		}
		for _, rule := range claim.Rules {
			if b.IsDirect() && b.Port != 0 {
				rule.Backends = slices.DeleteFunc(slices.Clone(rule.Backends), func(backend source.Backend) bool { return backend.Port != b.servicePort() })
			}
			all = append(all, match{Claim: claim, Rule: rule})
		}
	}
	if b.Engine.HostFirst {
		return nearestHost(all)
	}
	if i := slices.IndexFunc(all, func(one match) bool { return one.HostOrder == source.NearestOnly }); i >= 0 {
		nearest := all[i].Host
		return slices.DeleteFunc(all, func(one match) bool { return one.HostOrder == source.NearestOnly && one.Host != nearest })
	}
	return all
}

// nearestHost keeps the rules of the nearest host, since nginx looks for the path only there.
// A canary makes no server, and one pattern makes patterns of all of a server's paths.
func nearestHost(all []match) []match {
	all = slices.DeleteFunc(all, func(one match) bool { return one.Conditional })
	if len(all) == 0 {
		return nil
	}
	nearest := all[0].Host
	all = slices.DeleteFunc(all, func(one match) bool { return one.Host != nearest })
	if slices.ContainsFunc(all, func(one match) bool { return one.Type == source.RegularExpression }) {
		for i := range all {
			if all[i].Type != source.Default {
				all[i].Type = source.RegularExpression
			}
		}
	}
	return all
}

func (b *branch) isOnPort(one match) bool {
	return slices.ContainsFunc(one.Listeners, func(listener source.Listener) bool { return listener.Port == b.Port })
}

// passesOn reports whether connections reach the pods as they come, so that the protocol may be any.
func (b *branch) passesOn() bool {
	return len(b.matches) > 0 && b.matches[0].Type == source.Connection && !b.matches[0].GRPC
}

// servicePort returns the request's port, or the Service's port that it is the node port of.
func (b *branch) servicePort() string {
	for _, port := range b.Balancers[0].Ports {
		if port.NodePort == b.Port {
			return strconv.Itoa(int(port.Port))
		}
	}
	return strconv.Itoa(int(b.Port))
}

// schemes holds that of each protocol of a listener that has one.
var schemes = map[string]string{"HTTP": plain, "HTTPS": secure, "TLS": secure}

// listens goes by the protocol alone unless the Gateway has the port, since a Service may well put a listener on another.
func (b *branch) listens(listener source.Listener) bool {
	if listener.Port != b.Port && slices.Contains(b.Ports, b.Port) {
		return false
	}
	if slices.ContainsFunc(listener.Except, func(host string) bool { return dnsname.CoversDeeply(host, b.Host) }) {
		return false
	}
	if scheme := schemes[listener.Protocol]; scheme != "" {
		return b.Scheme == "" || b.Scheme == scheme
	}
	return b.Port == 0 || b.Port == listener.Port
}

// failingListener returns one of a route's listeners for the request, if all of those fail a test.
func (b *branch) failingListener(one match, works func(source.Listener) bool) (failing source.Listener, found bool) {
	for _, listener := range one.Listeners {
		if !b.listens(listener) {
			continue
		}
		if works(listener) {
			return listener, false
		}
		failing, found = listener, true
	}
	return failing, found
}
