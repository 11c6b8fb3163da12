package topology

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// ErrUnknownController stands in an Unseen field for what only a controller that is none of the engines can tell.
var ErrUnknownController = errors.New("there is no model of its controller")

// server is a workload with the Ingresses that it serves. Its model is built when it is first asked for.
type server struct {
	workload  *routing.Workload
	ingresses []*networkingv1.Ingress
	model     func() traffic.Model
	// doubt is why the model may not be that of the real pods.
	doubt error
	// paths counts the rules of each host, and crowded says that one has more than mostPathsPerHost.
	paths   map[string]int
	crowded bool
	// inherited holds the guards of the Ingresses that have none of their own, by what their rules ask for.
	inherited map[string][]source.Guard
}

// mostPathsPerHost bounds a model that is asked about every rule, since each answer takes time for each path of the host.
const mostPathsPerHost = 2000

// Crowded reports whether an engine that serves the claim has too many paths on one host to be asked about each.
func (c *Claim) Crowded() bool {
	return slices.ContainsFunc(c.servers, func(one *server) bool { return one.crowded })
}

// serverKey has a workload, or else a class whose workload was not found.
type serverKey struct {
	workload *routing.Workload
	class    object.Ref
}

func (b *builder) addServers(ingress *networkingv1.Ingress, claims map[string]*Claim) {
	var servers []*server
	for _, claim := range claims {
		if servers == nil {
			servers = b.serversOf(ingress, claim.EntryPoint)
		}
		claim.ingress, claim.servers = ingress, servers
		for _, one := range servers {
			one.paths[claim.Host] += len(claim.Rules)
			one.crowded = one.crowded || one.paths[claim.Host] > mostPathsPerHost
		}
	}
}

// serversOf returns those of an Ingress. Where no workload is found, ingress-nginx with its defaults stands in, and shows what is asked for.
func (b *builder) serversOf(ingress *networkingv1.Ingress, entry *source.EntryPoint) (servers []*server) {
	controller := b.model.Classes.ControllerOf(ingress)
	for _, workload := range controller.Workloads {
		doubt := workload.Unseen
		for _, ref := range configMapsOf(workload) {
			if doubt == nil && b.isDoubted(ref) {
				doubt = errDoubted(ref)
			}
		}
		servers = append(servers, b.server(serverKey{workload: workload}, doubt))
	}
	if len(servers) == 0 && controller.ReadsNginx() != routing.No {
		doubt := fmt.Errorf("no workload of ingress-nginx was found that serves it, so %w", ErrUnknownController)
		if unseen := b.Absent(object.Deployment, ""); entry.WorkloadsUnseen != nil || (unseen != nil && controller.Engine.NativeNginx) {
			doubt = fmt.Errorf("its controller's flags and settings were not read: %w", cmp.Or(entry.WorkloadsUnseen, unseen))
		}
		servers = append(servers, b.server(serverKey{class: entry.Controller}, doubt))
	}
	for _, one := range servers {
		one.ingresses = append(one.ingresses, ingress)
	}
	return servers
}

func (b *builder) server(key serverKey, doubt error) *server {
	if b.servers[key] != nil {
		return b.servers[key]
	}
	s := &server{workload: key.workload, doubt: doubt, paths: map[string]int{}, inherited: map[string][]source.Guard{}}
	if s.workload == nil {
		s.workload = routing.NewWorkload(key.class, corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: nginx.Image}}}})
	}
	// Whether Services and Secrets exist is judged elsewhere.
	s.model = sync.OnceValue(func() traffic.Model { return s.workload.Model(traffic.Objects{Ingresses: s.ingresses, Partial: true}) })
	b.servers[key] = s
	return s
}

// guards probes a long list in the controller's settings once, and not for each Ingress. own says that the probe reaches this one.
func (s *server) guards(p *probe, ingress *networkingv1.Ingress, own bool) []source.Guard {
	for key, value := range ingress.Annotations {
		own = own && !nginx.IsAccessControl(traffic.ShortCause(key), value)
	}
	if !own || len(p.asked.Ranges) == 0 {
		return p.guards()
	}
	key := fmt.Sprint(p.request.HTTPS, p.asked)
	if s.inherited[key] == nil {
		s.inherited[key] = p.guards()
	}
	return slices.Clone(s.inherited[key])
}

// Reached returns what the claim's engine makes of a request from a client that passes the guards.
// known is false unless one engine serves the claim, and its model is sure.
func (c *Claim) Reached(request traffic.Request) (outcome traffic.Outcome, known bool) {
	if len(c.servers) != 1 || c.servers[0].doubt != nil || !c.servers[0].isModelled() {
		return outcome, false
	}
	outcome, _ = newProbe(c.servers[0].model(), request).best()
	return outcome, outcome.Result != traffic.Unknown
}

// isModelled is false for an engine that is no ingress-nginx, unless it has the options that Portico gives it.
func (s *server) isModelled() bool {
	return s.model() != nil && (s.workload.Managed != nil || s.workload.Engine.NativeNginx)
}

// KeepsToTLS reports whether an Ingress's controller turns away a request over plain HTTP that a rule takes.
// One that Portico does not know is taken to do so for a host with a certificate.
func (c *Claim) KeepsToTLS(rule source.Rule, host, path string) bool {
	if c.ingress == nil {
		return false
	}
	modelled := slices.DeleteFunc(slices.Clone(c.servers), func(one *server) bool { return !one.isModelled() })
	if len(modelled) == 0 {
		return rule.Lane == "" && len(c.ingress.Spec.TLS) > 0
	}
	return !slices.ContainsFunc(modelled, func(one *server) bool {
		_, served := newProbe(one.model(), traffic.Request{Host: host, Path: path}).best()
		return served
	})
}

// Gives reports whether an outcome is of the claim's Ingress, and has the rule's backend if it has one.
func (c *Claim) Gives(outcome traffic.Outcome, rule source.Rule) bool {
	return outcome.Ingress == c.Object.Namespace+"/"+c.Object.Name && (outcome.Backend == "" ||
		slices.ContainsFunc(rule.Backends, func(to source.Backend) bool {
			return outcome.Backend == to.Service.Namespace+"/"+to.Service.Name+":"+to.Port
		}))
}
