package traefik

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// middlewareSpec has one key, the type, in a valid Middleware.
type middlewareSpec map[string]json.RawMessage

// settings are those of all types that Portico follows.
type settings struct {
	Middlewares []reference `json:"middlewares"`
	SourceRange []string    `json:"sourceRange"`
	IPStrategy  struct {
		Depth       int      `json:"depth"`
		ExcludedIPs []string `json:"excludedIPs"`
		IPv6Subnet  *int     `json:"ipv6Subnet"`
	} `json:"ipStrategy"`
	Secret  string `json:"secret"`
	Address string `json:"address"`
	Scheme  string `json:"scheme"`
	Port    string `json:"port"`
}

// passive are the types that keep no particular client out.
var passive = []string{
	"addPrefix", "buffering", "circuitBreaker", "compress", "contentType", "encodedCharacters", "errors", "grpcWeb", "headers", "inFlightConn",
	"inFlightReq", "passTLSClientCert", "rateLimit", "replacePath", "replacePathRegex", "retry", "stripPrefix", "stripPrefixRegex",
}

func (r *router) middlewareKind() object.Kind {
	if r.at.stream {
		return middlewareTCP
	}
	return middleware
}

// addReferenced adds the middlewares of one of Traefik's own objects.
func (r *router) addReferenced(refs []reference, from string) {
	for _, ref := range refs {
		if name := r.qualify(r.middlewareKind(), ref, from); name != "" {
			r.addMiddleware(name, ref, from)
		}
	}
}

// addNamed adds the middlewares of an annotation or an option. One without a provider belongs to the router's.
func (r *router) addNamed(names []string) {
	for _, name := range names {
		switch bare, provider, qualified := strings.Cut(name, "@"); {
		case isUnset(name):
			r.addUnknown(name, "its name has a variable that is not set", source.ErrNotInFiles)
		case cmp.Or(provider, r.provider) == ingressProvider, (!qualified || provider == crdProvider) && bare != engine.Normalize(bare):
			r.drop("there is no middleware %s; write NAMESPACE-NAME@%s, with a dash for each dot", name, crdProvider)
		case qualified:
			r.addMiddleware(name, reference{Name: name}, "")
		default:
			r.addMiddleware(name+"@"+r.provider, reference{Name: name}, "")
		}
	}
}

// find returns what has a name within Traefik. If there is nothing, it drops the router or says that it cannot tell.
func (r *router) find(name internalName, written reference, from string) (found []client.Object, unseen error) {
	shown, namespace := written.Name, ""
	if from != "" && !strings.Contains(shown, "@") {
		namespace = cmp.Or(written.Namespace, from)
		shown = namespace + "/" + shown
	}
	found = slices.DeleteFunc(slices.Clone(r.objects[name]), func(one client.Object) bool { return !r.in.reads(one) })
	switch {
	case len(found) > 0:
		return found, nil
	case len(r.objects[name]) > 0:
		r.drop("%s does not read the %s %s", r.in.workload.Ref, name.kind, shown)
		return nil, nil
	case isUnset(shown):
		return nil, source.ErrNotInFiles
	}
	unseen = r.Absent(name.kind, namespace)
	// Files that have Traefik itself are taken to have all of its objects.
	if unseen == nil || (errors.Is(unseen, source.ErrNotInFiles) && r.in.workload != nil) {
		r.drop("there is no %s %s", name.kind, shown)
		return nil, nil
	}
	return nil, unseen
}

func (r *router) addMiddleware(qualified string, written reference, from string) {
	bare, provider, _ := strings.Cut(qualified, "@")
	if provider != crdProvider {
		r.addUnknown(qualified, "it is not defined in the cluster's objects", nil)
		return
	}
	name := internalName{r.middlewareKind(), engine.Normalize(bare)}
	switch found, unseen := r.find(name, written, from); {
	case unseen != nil:
		r.addUnknown(written.Name, "it could not be read", unseen)
	case len(found) > 1:
		r.addUnknown(written.Name, fmt.Sprintf("%s and %s have one name within Traefik, which takes either",
			object.RefOf(name.kind, found[0]), object.RefOf(name.kind, found[1])), nil)
	case len(found) == 1:
		r.within(name, func() {
			r.apply(object.RefOf(name.kind, found[0]), found[0].(*store.Foreign[middlewareSpec, struct{}]).Spec)
		})
	}
}

// addUnknown adds a middleware that may be a guard.
func (r *router) addUnknown(name, reason string, unseen error) {
	r.Guards = append(r.Guards, source.Guard{Kind: source.Unidentified, Values: []string{name}, InForce: routing.Unknown, Reason: reason, Unseen: unseen})
	if r.doubt(unseen); unseen == nil {
		r.leave("has the middleware %s", name)
	}
}

func (r *router) apply(ref object.Ref, spec middlewareSpec) {
	types := slices.DeleteFunc(slices.Sorted(maps.Keys(spec)), func(name string) bool { return string(spec[name]) == "null" })
	if len(types) != 1 {
		r.drop("%s must have exactly one type, and has %q", ref, types)
		return
	}
	var given settings
	if slices.Contains(passive, types[0]) {
		return
	}
	if json.Unmarshal(spec[types[0]], &given) != nil {
		r.addUnknown(ref.String(), "its settings cannot be read", nil)
		return
	}
	guard := source.Guard{By: ref.String(), InForce: routing.Yes}
	switch types[0] {
	case "chain":
		r.addReferenced(given.Middlewares, ref.Namespace)
	case "ipAllowList", "ipWhiteList":
		r.addAllowList(guard, given)
	case "basicAuth", "digestAuth":
		secret := object.Ref{Kind: object.Secret, Namespace: ref.Namespace, Name: given.Secret}
		if given.Secret == "" {
			r.drop("%s names no secret", ref)
		}
		guard.Kind, guard.Values = source.Password, []string{ref.Namespace + "/" + given.Secret}
		r.Guards = append(r.Guards, guard)
		r.leave("needs %s for its users", secret)
	case "forwardAuth":
		if given.Address == "" {
			r.drop("%s has no address", ref)
		}
		guard.Kind = source.ExternalAuth
		if address, err := url.Parse(given.Address); err == nil {
			guard.Values = source.AppendNonEmpty(nil, address.Host)
		}
		r.Guards = append(r.Guards, guard)
	case "redirectScheme":
		r.addRedirect(given)
	case "redirectRegex":
		r.leave("may redirect by %s", ref)
	default:
		r.addUnknown(ref.String(), "Portico does not know what its "+types[0]+" does", nil)
	}
}

// addRedirect keeps the backends, since Traefik drops a router that has none, and a proxy that it trusts can claim the scheme.
func (r *router) addRedirect(given settings) {
	if r.Redirect != "" || r.at.tls == (given.Scheme == secure) {
		return
	}
	port, _ := strconv.ParseInt(given.Port, 10, 32) // It may be left out.
	backends := r.Backends
	r.Rule = r.Redirecting(source.Redirection{Scheme: given.Scheme, Port: int32(port)})
	r.Backends = backends
}

func (r *router) addAllowList(guard source.Guard, given settings) {
	guard.Kind, guard.Values = source.AllowList, given.SourceRange
	strategy := given.IPStrategy
	_, invalid := rule.ParseRanges(slices.Concat(given.SourceRange, strategy.ExcludedIPs))
	switch {
	case slices.ContainsFunc(slices.Concat(given.SourceRange, strategy.ExcludedIPs), isUnset):
		guard.InForce, guard.Reason, guard.Unseen = routing.Unknown, "it has a variable that is not set", source.ErrNotInFiles
	case len(given.SourceRange) == 0:
		r.drop("%s has no sourceRange", guard.By)
	case invalid != nil:
		r.drop("in %s, %v", guard.By, invalid)
	case strategy.Depth > 0 || len(strategy.ExcludedIPs) > 0:
		r.judgeForwarded(&guard)
	case strategy.IPv6Subnet != nil:
		guard.InForce, guard.Reason = routing.Unknown, "it judges the first address of a client's IPv6 subnet"
	default:
		r.judgePeer(&guard)
	}
	r.Guards = append(r.Guards, guard)
}

// trusts returns the peers whose word an entry point takes by one of its options, and whether those are all.
func (r *router) trusts(option string) (peers []string, anyone bool) {
	peers = object.SplitList(r.in.entryOption(r.at.entryPoint, option+".trustedIPs"))
	ranges, _ := rule.ParseRanges(peers)                                                 // Traefik does not start with an invalid one.
	anyone, _ = strconv.ParseBool(r.in.entryOption(r.at.entryPoint, option+".insecure")) // It is off by default.
	return peers, anyone || slices.ContainsFunc(ranges, func(network netip.Prefix) bool { return network.Bits() == 0 })
}

func (r *router) judgePeer(guard *source.Guard) {
	if _, anyone := r.trusts("proxyProtocol"); anyone {
		guard.InForce, guard.Reason = routing.Unknown, "the entry point "+r.at.Name+" takes the client's address from anyone's PROXY header"
	}
}

// judgeForwarded is for a list that judges X-Forwarded-For, which Traefik removes unless it trusts the peer.
func (r *router) judgeForwarded(guard *source.Guard) {
	switch peers, anyone := r.trusts("forwardedHeaders"); {
	case r.in.unseen != nil:
	case anyone:
		guard.InForce, guard.Reason = routing.No, "its ipStrategy judges X-Forwarded-For, which the entry point "+r.at.Name+" takes from anyone"
		guard.Misled = "List only your proxies in the entry point's `forwardedHeaders.trustedIPs`, or remove `ipStrategy`"
	case len(peers) > 0:
		guard.InForce, guard.Reason = routing.Unknown, "its ipStrategy judges the X-Forwarded-For that is sent from "+strings.Join(peers, ", ")
	default:
		r.LocksOut = fmt.Sprintf("the ipStrategy of %s judges X-Forwarded-For, which the entry point %s removes", guard.By, r.at.Name)
	}
}
