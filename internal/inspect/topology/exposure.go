package topology

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
)

// Exposure says who may be able to reach a Way.
type Exposure string

// The exposures.
const (
	Public   Exposure = "public"
	Unknown  Exposure = "unknown"
	Internal Exposure = "internal"
)

// Exposures begin with the widest, which is the one that counts where there are several grounds.
var Exposures = []Exposure{Public, Unknown, Internal}

// Compare is negative if e is wider than other.
func (e Exposure) Compare(other Exposure) int {
	return slices.Index(Exposures, e) - slices.Index(Exposures, other)
}

// evidence is one ground for an exposure: as a rule, an address.
type evidence struct {
	exposure Exposure
	address  string
	reason   string
	// proxy, if set, names what passes requests on from its own address.
	proxy string
	// more is true if further addresses were left out after this one.
	more bool
}

func unknown(format string, args ...any) evidence {
	return evidence{exposure: Unknown, reason: fmt.Sprintf(format, args...)}
}

// weigh puts the evidence that decides first, and drops what is there twice.
func weigh(all []evidence) []evidence {
	slices.SortFunc(all, func(a, b evidence) int {
		return cmp.Or(a.exposure.Compare(b.exposure), cmp.Compare(a.address, b.address), cmp.Compare(a.reason, b.reason))
	})
	return slices.Compact(all)
}

// judge holds what the verdicts on one Model share.
type judge struct {
	model    *Model
	scopes   map[string]v1alpha1.PublishScope
	forwards map[*source.EntryPoint]forward
	fronts   fronts
	tunnel   *routing.Workload
	followed map[string][]evidence
	// lists holds the evidence of long lists of addresses, and given how much of such evidence has been handed out.
	lists map[listKey[string]][]evidence
	given map[listKey[evidence]]int
}

// forward is a public address that a name has, although the name's controller does not.
type forward struct{ host, address string }

func newJudge(model *Model) *judge {
	return &judge{
		model: model, scopes: scopesOf(model), forwards: forwardsOf(model), fronts: frontsOf(model), tunnel: strayTunnel(model),
		followed: map[string][]evidence{}, lists: map[listKey[string]][]evidence{}, given: map[listKey[evidence]]int{},
	}
}

// judgeAddress needs the scope of the address's load balancer, or none.
func judgeAddress(address string, scope v1alpha1.PublishScope) evidence {
	ip, err := netip.ParseAddr(address)
	global6 := err == nil && ip.Is6() && ip.IsGlobalUnicast() && !ip.IsPrivate()
	switch {
	case platform.IsPublic(address):
		return evidence{exposure: Public, address: address, reason: address + " is a public address"}
	case err != nil && isTunnel(address):
		return evidence{exposure: Public, address: address, reason: address + " is a tunnel from the internet", proxy: "the tunnel " + address}
	case scope == v1alpha1.ScopeInternal:
		return evidence{exposure: Internal, address: address, reason: address + " belongs to an internal load balancer"}
	case scope == v1alpha1.ScopeExternal:
		return evidence{exposure: Public, address: address, reason: address + " belongs to an external load balancer"}
	case global6:
		return evidence{exposure: Public, address: address, reason: address + " is a global IPv6 address"}
	case err != nil:
		return evidence{exposure: Unknown, address: address, reason: address + " is a name whose address the cluster does not give, and it was not looked up"}
	}
	return evidence{exposure: Internal, address: address, reason: address + " is a private address"}
}

// evidenceOn counts a controller's addresses whatever DNS says, since anyone who can reach those can ask for the name.
func (j *judge) evidenceOn(claim *Claim, answers []Answer) []evidence {
	all := slices.Concat(j.followAll(claim.Addresses), j.judgeAnswers(claim, answers), judgeFrontends(claim))
	if claim.Public != "" {
		all = append(all, evidence{exposure: Public, reason: claim.Public})
	}
	if claim.doubt != "" {
		all = append(all, unknown("%s", claim.doubt))
	}
	if claim.EntryPoint != nil {
		all = slices.Concat(all, j.judgeEntryPoint(claim), j.judgeWildcards(claim), j.judgeFronts(claim))
		// These add no address, and so would hide a nearer cause.
		if all = weigh(all); len(all) > 0 && all[0].exposure == Internal {
			all = append(all, j.judgeAround(claim)...)
			if j.tunnel != nil {
				all = append(all, unknown("%s runs a tunnel, and no name shows where that ends", j.tunnel.Ref))
			}
		}
	}
	return weigh(all)
}

func (j *judge) judgeAnswers(claim *Claim, answers []Answer) (all []evidence) {
	for _, answer := range answers {
		if len(answer.Holders) > 0 && claim.Object != answer.Target && !slices.Contains(answer.Holders, claim.Object) {
			continue
		}
		records := slices.Concat(answer.Does, answer.Should)
		for _, set := range records {
			if set.Type.Points() {
				all = append(all, j.followAll(set.Values)...)
			}
		}
		if slices.ContainsFunc(records, func(set record.Set) bool { return set.Proxied }) {
			proxy := "the proxy of the DNSTarget " + answer.Target.Name
			all = append(all, evidence{exposure: Public, reason: "the DNSTarget " + answer.Target.Name + " puts it behind a public proxy", proxy: proxy})
		}
	}
	return all
}

// judgeFrontends counts a firewall's HAProxy, which opens a name wherever it listens, however private the controller is.
func judgeFrontends(claim *Claim) (all []evidence) {
	if claim.FrontendsUnseen != nil {
		all = append(all, unknown("a Router may mirror it: %v", claim.FrontendsUnseen))
	}
	for _, frontend := range claim.Frontends {
		if frontend.Refusal != "" {
			continue
		}
		subject := fmt.Sprintf("the Router %s mirrors it on the frontend %s", frontend.Router.Name, frontend.Name)
		for _, address := range frontend.Addresses {
			ground := judgeAddress(address, "")
			ground.reason = subject + ", and " + ground.reason
			all = append(all, ground)
		}
		if len(frontend.Addresses) == 0 || slices.ContainsFunc(frontend.Binds, func(bind string) bool {
			at, _ := netip.ParseAddrPort(bind) // One that cannot be read has no address.
			return !at.Addr().IsGlobalUnicast()
		}) {
			all = append(all, unknown("%s, which may listen on a public address", subject))
		}
	}
	return all
}

// judgeEntryPoint counts every way to the pods.
func (j *judge) judgeEntryPoint(claim *Claim) []evidence {
	entry := claim.EntryPoint
	all := slices.Concat(j.followAll(entry.Addresses), judgePlanned(entry))
	for _, balancer := range claim.Balancers() {
		all = append(all, j.judgeBalancer(entry, balancer, len(entry.Addresses) > 0 && balancer != entry.Balancers[0])...)
	}
	for _, other := range besides(entry) {
		for _, ground := range j.judgeBalancer(entry, other, true) {
			if ground.exposure == Public && !entry.IsDirect() {
				ground = unknown("%s, and whether the controller routes on its ports is not known", ground.reason)
			}
			if ground.exposure != Internal {
				all = append(all, ground)
			}
		}
	}
	if ports := claim.HostPorts(); len(ports) > 0 {
		all = append(all, unknown("its controller has the host port %d, and the nodes may have public addresses", ports[0].HostPort))
	}
	if other, found := j.forwards[entry]; found && other.host != claim.Host {
		all = append(all, unknown("%s reaches the same controller by the public address %s, where anyone may ask for this name", other.host, other.address))
	}
	switch missing := unseenWays(entry); {
	case len(all) == 0 && !entry.IsDirect():
		all = append(all, unknown("no address of its controller or load balancer is known"))
	case missing != nil:
		first, _, _ := strings.Cut(missing.Error(), "\n")
		all = append(all, unknown("%s", first))
	}
	return all
}

// judgeBalancer also says what addresses do not: that the nodes take traffic, or what a load balancer without an address is to be.
func (j *judge) judgeBalancer(entry *source.EntryPoint, balancer *source.Balancer, further bool) []evidence {
	all := slices.Clone(j.followAll(balancer.Addresses))
	scope := balancer.Scope
	if managed := entry.Managed; managed != nil && balancer.Service == ingresscontroller.ServiceOf(managed) {
		// A Service that exists must show for itself that it is internal.
		if scope = cmp.Or(managed.Status.Scope, scope); platform.ExpectedScope(&managed.Spec.Publish) == v1alpha1.ScopeExternal {
			scope = cmp.Or(managed.Status.Scope, v1alpha1.ScopeExternal)
		}
	}
	switch {
	case balancer.Type == corev1.ServiceTypeNodePort:
		all = append(all, unknown("its ports are open on every node, and the nodes may have public addresses"))
	case balancer.Type != corev1.ServiceTypeLoadBalancer || len(all) > 0: // Only its records, or its addresses, can tell.
	case further || len(entry.Addresses) == 0:
		all = append(all, judgeScope(scope))
	}
	for i := range all {
		if further && all[i].exposure != Internal {
			all[i].reason = fmt.Sprintf("%s leads to the same pods, and %s", balancer.Service, all[i].reason)
		}
	}
	return all
}

// judgePlanned is for an IngressController that has neither its Service nor an address yet.
func judgePlanned(entry *source.EntryPoint) []evidence {
	managed := entry.Managed
	if managed == nil || len(entry.Addresses) > 0 ||
		slices.ContainsFunc(entry.Balancers, func(balancer *source.Balancer) bool { return balancer.Service == ingresscontroller.ServiceOf(managed) }) {
		return nil
	}
	return []evidence{judgeScope(cmp.Or(managed.Status.Scope, platform.ExpectedScope(&managed.Spec.Publish)))}
}

func judgeScope(scope v1alpha1.PublishScope) evidence {
	switch scope {
	case v1alpha1.ScopeExternal:
		return evidence{exposure: Public, reason: "it asks for an external load balancer, which has no address yet"}
	case v1alpha1.ScopeInternal:
		return evidence{exposure: Internal, reason: "it asks for an internal load balancer, which has no address yet"}
	}
	return unknown("no address of its controller or load balancer is known")
}

// follow judges an alias of a name in the cluster as it does that name.
func (j *judge) follow(address string) []evidence {
	all, known := j.followed[address]
	if known {
		return all
	}
	// This stands for a name that has no address, and ends a loop of aliases.
	j.followed[address] = []evidence{judgeAddress(address, j.scopes[address])}
	if name := j.model.Name(address); name != nil && j.scopes[address] == "" && !isTunnel(address) {
		for _, claim := range claimsOf(name) {
			all = append(all, j.evidenceOn(claim, answersFor(claim, name))...)
		}
	}
	if len(all) > 0 {
		j.followed[address] = weigh(all)
	}
	return j.followed[address]
}

// scopesOf returns the scope of each address for which one is stated.
func scopesOf(model *Model) map[string]v1alpha1.PublishScope {
	scopes := map[string]v1alpha1.PublishScope{}
	note := func(addresses []string, scope v1alpha1.PublishScope) {
		for _, address := range addresses {
			if scopes[address] != v1alpha1.ScopeExternal {
				scopes[address] = cmp.Or(scope, scopes[address])
			}
		}
	}
	for _, balancer := range model.Balancers {
		note(balancer.Addresses, balancer.Scope)
	}
	for _, entry := range model.EntryPoints {
		if entry.Managed != nil {
			note(entry.Managed.Status.Addresses, entry.Managed.Status.Scope)
		}
	}
	return scopes
}

// forwardsOf finds the controllers that a port forward leads to. That passes on every name, which a Router's frontend does not.
func forwardsOf(model *Model) map[*source.EntryPoint]forward {
	forwards := map[*source.EntryPoint]forward{}
	for _, name := range model.Names {
		for _, claim := range name.Claims {
			entry := claim.EntryPoint
			if _, known := forwards[entry]; known || entry == nil || entry.IsDirect() || len(claim.Frontends) > 0 {
				continue
			}
			addresses := claim.Addresses[:min(len(claim.Addresses), fewAddresses)]
			for _, answer := range name.Answers {
				if slices.Contains(answer.Holders, claim.Object) {
					addresses = append(slices.Clip(addresses), Destinations(answer.Should)...)
				}
			}
			if at := slices.IndexFunc(addresses, platform.IsPublic); at >= 0 && model.EntryPointAt(addresses[at]) == nil && !entry.Has(addresses[at]) {
				forwards[entry] = forward{name.Host, addresses[at]}
			}
		}
	}
	return forwards
}
