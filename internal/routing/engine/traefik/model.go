package traefik

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// model takes a request through Traefik's entry points and routers.
type model struct {
	*table
	flags      map[string]string
	everywhere engine.Traffic
	offloaded  bool
	proxies    []netip.Prefix
	patterns   map[string]*regexp.Regexp
	doubts     []traffic.Doubt
}

func (e Engine) Model(controller *v1alpha1.IngressController, pod engine.Pod, objects traffic.Objects) traffic.Model {
	m := &model{
		flags: pod.Flags(), everywhere: e.Traffic(controller, pod), offloaded: controller.Spec.Publish.TLSAtLoadBalancer,
		patterns: map[string]*regexp.Regexp{},
	}
	m.proxies, _ = traffic.ParseRanges(strings.Join(m.everywhere.TrustedProxies, ",")) // Traefik does not start with an invalid one.
	switch settings, err := ParseSettings(m.flags["settings"]); {
	case err == nil:
		record := pod.ConfigMaps[holdersConfigMap(controller)]
		stored, _ := ReadHolders(record) // The sidecar does without a damaged record too.
		if stored == nil {
			stored = settings.FirstHolders(objects, record, func(backend traffic.Backend) bool { return objects.Has(backend, ownLookup(m.flags)) })
		}
		if len(stored) > 0 {
			_, objects.Holders = nginx.Holders(objects, settings.Claims, stored)
		}
		m.table = build(settings, objects)
		m.everywhere.RedirectToHTTPS = m.everywhere.RedirectToHTTPS && settings.Nginx[nginx.KeyForceRedirect] == "" // Each router does that.
	case m.flags[nginxProvider] == "":
		m.table = &table{routes: map[string][]*route{}}
	default: // The pods of an older release have the provider's own routers.
		return nil
	}
	if m.flags[nginxProvider] == "" {
		m.addOwn(m.flags, objects)
	} else {
		m.everywhere.MaxBodySize = 0 // Each router has its own limit.
	}
	for _, routes := range m.routes {
		for _, r := range routes {
			if _, compiled := m.patterns[r.path]; !compiled {
				m.patterns[r.path], _ = regexp.Compile(r.path) // Traefik drops a router whose pattern is nil here.
			}
		}
	}
	for _, other := range m.everywhere.Others {
		if _, option, found := strings.Cut(other, " of "); found {
			m.doubts = append(m.doubts, traffic.Doubt{Cause: option, Reason: "it names something that Portico did not write"})
		}
	}
	return m
}

func (m *model) TrustedProxies() []netip.Prefix { return m.proxies }

func (m *model) Answer(request traffic.Request) traffic.Outcome {
	request.Offloaded = m.offloaded
	x := &exchange{Request: request, forwarded: traffic.Within(request.Proxy, m.proxies), knownHTTPS: m.flags["entrypoints."+engine.Redirect+".address"] != ""}
	var routingPath string
	x.path, routingPath = sanitize(request.Path)
	if passed := m.passthroughs[request.Host]; passed != nil && request.EndsTLS() && !passed.service.missing && m.clientAuth(request.Host) == nil {
		return passed.answer(x)
	}
	chosen, doubts := m.choose(x, routingPath)
	if wildcard := dnsname.WildcardFor(x.Host); x.EndsTLS() && len(wildcard) == len(x.Host) && m.routes[x.Host] != nil && m.clientAuth(wildcard) != nil {
		doubts = append([]traffic.Doubt{byChance(chosen)}, doubts...) // Whose TLS options count. With the wrong ones it answers 421.
	}
	x.outcome = chosen.about
	enter := func(x *exchange) { m.enter(x, chosen != notFound) }
	for _, run := range []func(*exchange){m.handshake, enter, chosen.run} {
		if x.outcome.Result == "" {
			run(x)
		}
	}
	if x.outcome.Result == traffic.Served {
		m.timeOut(x)
		added := x.outcome.Headers.AddedFrom
		x.outcome.Headers = m.everywhere.Headers(request)
		x.outcome.Headers.AddedFrom = added
	}
	doubts = slices.Concat(doubts, x.outcome.Doubts, m.doubts)
	x.outcome.Doubts, x.outcome.Guards.MaxBodyBytes = nil, cmp.Or(x.outcome.Guards.MaxBodyBytes, m.everywhere.MaxBodySize)
	return x.outcome.Doubted(doubts...)
}

func (p *passthrough) answer(x *exchange) traffic.Outcome {
	if x.outcome = p.about; p.run != nil {
		p.run(x)
	}
	if x.outcome.Result != "" {
		return x.outcome.Refuse(0, x.outcome.Cause)
	}
	x.outcome.PassesTLS = true
	return x.outcome.Serve(p.service.backend, x.Path)
}

// clientAuth returns what the handshake for a host asks of the client, or nil.
func (m *model) clientAuth(host string) *clientAuth {
	for _, name := range []string{host, dnsname.WildcardFor(host)} {
		if at := slices.IndexFunc(m.routes[name], func(r *route) bool { return r.secure && r.claimsSNI() }); at >= 0 {
			return m.routes[name][at].clientAuth
		}
	}
	return nil
}

func (m *model) handshake(x *exchange) {
	switch auth := m.clientAuth(x.Host); {
	case !x.EndsTLS():
	case x.TLSVersion != "" && x.TLSVersion < m.everywhere.MinTLS:
		x.outcome = x.outcome.Refuse(0, nginx.KeyProtocols)
	case m.rejectsOtherHosts && !m.knows(x.Host):
		x.outcome = x.outcome.Refuse(0, nginx.KeyRejectHandshake)
	case auth == nil || x.Certificate == auth.secret:
	case auth.Type == clientAuthTypes["on"] || (auth.Type == clientAuthTypes["optional"] && x.Certificate != ""):
		x.outcome = x.outcome.Refuse(0, nginx.Prefix+"auth-tls-secret")
	}
}

func (m *model) knows(host string) bool {
	_, named := m.routes[host]
	_, covered := m.routes[dnsname.WildcardFor(host)]
	return named || covered
}

// enter applies what holds for a whole entry point. Its middlewares run only if a router has matched.
func (m *model) enter(x *exchange, matched bool) {
	_, notAddress := netip.ParseAddr(x.Host)
	exempt := strings.HasPrefix(x.path, "/.well-known/acme-challenge/") || (x.path == "/healthz" && notAddress == nil && m.flags[nginxProvider] != "")
	redirects := m.everywhere.RedirectToHTTPS && !x.seesHTTPS() && (!exempt || x.knownHTTPS)
	switch size := m.everywhere.MaxBodySize; {
	case (matched || redirects) && size > 0 && x.BodyBytes > size:
		x.outcome = x.outcome.Refuse(traffic.StatusTooLarge, nginx.KeyBodySize)
	case redirects:
		x.outcome = x.outcome.Redirect("https://"+x.Host+x.path, nginx.KeyForceRedirect)
	}
}

// timeOut cuts an upload that would otherwise be served.
func (m *model) timeOut(x *exchange) {
	entry := map[bool]string{true: "websecure", false: "web"}[x.EndsTLS()]
	text := cmp.Or(m.flags["entrypoints."+entry+".transport.respondingtimeouts.readtimeout"], "60s")
	timeout, err := time.ParseDuration(text)
	if err != nil {
		timeout, _ = time.ParseDuration(text + "s") // Traefik takes a number for seconds.
	}
	if timeout > 0 && x.Upload > timeout {
		x.outcome = x.outcome.Refuse(traffic.StatusGatewayTimeout, nginx.KeyBodyTimeout)
	}
}

var notFound = &route{steps: []step{refuse(traffic.StatusNotFound, "")}}

// choose returns the router of the highest priority that matches. Among equals Traefik's choice is by chance.
func (m *model) choose(x *exchange, path string) (chosen *route, doubts []traffic.Doubt) {
	chosen = notFound
	for _, name := range []string{x.Host, dnsname.WildcardFor(x.Host), ""} {
		for _, r := range m.routes[name] {
			if chosen != notFound && r.priority < chosen.priority {
				break
			}
			switch pattern := m.patterns[r.path]; {
			case r.secure != x.EndsTLS() || pattern == nil || !pattern.MatchString(path) || r.isDropped() || (r.when.holds != nil && !r.when.holds(x)):
			case chosen == notFound || r.priority > chosen.priority:
				chosen, doubts = r, nil
			case r.service != chosen.service:
				doubts = append(doubts, byChance(r))
			}
		}
	}
	return chosen, doubts
}

func byChance(r *route) traffic.Doubt {
	return traffic.Doubt{Ingress: r.about.Ingress, Cause: "same-priority", Reason: "Traefik chooses by chance among rules of one length"}
}

func (r *route) isDropped() bool {
	return r.service.missing || slices.ContainsFunc(r.steps, func(s step) bool { return s.missing != "" })
}

func (r *route) run(x *exchange) {
	for _, s := range r.steps {
		if s.run != nil && x.outcome.Result == "" {
			s.run(x)
		}
	}
	switch {
	case x.outcome.Result != "":
	case r.service.backend == "":
		x.outcome = x.outcome.Refuse(traffic.StatusServiceUnavailable, "")
	case r.service == pingService:
		x.outcome = x.outcome.Serve(traffic.Itself, "")
		x.outcome.Cause = nginx.HealthCheckPath
	default:
		x.outcome = x.outcome.Serve(r.service.backend, x.path)
	}
}
