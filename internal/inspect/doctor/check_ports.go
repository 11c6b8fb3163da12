package doctor

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// The codes of this check.
const (
	ProxyProtocolDiffers  Code = "ProxyProtocolDiffers"
	TLSPortDiffers        Code = "TLSPortDiffers"
	RedirectLoop          Code = "RedirectLoop"
	ControllerPortMissing Code = "ControllerPortMissing"
)

var portsCheck = check{
	name:  "ports",
	reads: []*store.Kind{store.Services},
	run:   (*checker).checkPorts,
	codes: []Entry{
		{
			Code: ProxyProtocolDiffers, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "Only one of a load balancer and its controller speaks the PROXY protocol, so every request fails",
			Fix:   "Switch it on at both ends, or off at both",
		},
		{
			Code: TLSPortDiffers, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "A load balancer sends plain HTTP to a controller's TLS port, or TLS to its plain one",
			Fix:   "Correct the `targetPort` of the Service's port",
		},
		{
			Code: RedirectLoop, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "A load balancer ends TLS without saying so, and the controller redirects every request to HTTPS again",
			Fix:   "Switch `ssl-redirect` and `force-ssl-redirect` off, and redirect on a port of its own; or let the controller end TLS",
		},
		{
			Code: ControllerPortMissing, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "The port 80 or 443 of a controller's Service leads to a port on which the controller does not listen",
			Fix:   "Correct the `targetPort` of the Service's port",
		},
	},
}

var codesByDisagreement = map[routing.Subject]Code{
	routing.ProxyProtocol: ProxyProtocolDiffers, routing.TLS: TLSPortDiffers, routing.Port: ControllerPortMissing,
}

func (c *checker) checkPorts() {
	c.checkRedirects()
	sharing := map[*corev1.Service]int{}
	for _, workload := range c.model.Classes.Workloads {
		for _, service := range workload.Services {
			sharing[service]++
		}
	}
	for _, workload := range c.model.Classes.Workloads {
		for _, service := range workload.Services {
			if source.IsExposed(service) && !workload.Stopped && workload.Unseen == nil {
				c.checkServicePorts(workload, service, sharing[service] > 1)
			}
		}
	}
}

// checkServicePorts makes one finding of a fault that all of the Service's ports share.
func (c *checker) checkServicePorts(workload *routing.Workload, service *corev1.Service, shared bool) {
	ports := map[routing.Disagreement][]string{}
	judged := 0
	for _, port := range service.Spec.Ports {
		found, listens := workload.Disagreements(service, port)
		if listens {
			judged++
		}
		for _, one := range found {
			if !shared || one.Subject != routing.Port { // A port's name may be that of other pods.
				ports[one] = append(ports[one], fmt.Sprint(port.Port))
			}
		}
	}
	for one, numbers := range ports {
		code, ref := codesByDisagreement[one.Subject], object.RefOf(object.Service, service)
		switch {
		case c.isPlaceholder(one.Value):
			c.skip(elsewhere)
		case len(numbers) == judged && one.Subject == routing.ProxyProtocol:
			c.findWithFix(Topic{}, code, ref, one.Fix, one.Cause)
		default:
			for _, number := range numbers {
				c.findWithFix(Topic{Port: number}, code, ref, one.Fix, "on the port "+number+", "+one.Cause)
			}
		}
	}
}

// checkRedirects asks the engine's model what becomes of a request that arrives as plain HTTP.
func (c *checker) checkRedirects() {
	offloaded := map[*source.EntryPoint]string{}
	for _, entry := range c.model.EntryPoints {
		if len(entry.Workloads) == 1 && len(entry.Balancers) > 0 && entry.Managed == nil {
			offloaded[entry] = entry.Workloads[0].TakesHTTPSForPlain(entry.Balancers[0].Full)
		}
	}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			key := offloaded[claim.EntryPoint]
			if key == "" || len(claim.Rules) == 0 {
				continue
			}
			request := traffic.Request{Host: name.Host, Path: cmp.Or(traffic.LiteralStart(claim.Rules[0].Path), "/")}
			outcome, known := claim.Reached(request)
			if known && outcome.Result == traffic.Redirected && strings.HasSuffix(outcome.Cause, nginx.SSLRedirect) && claim.Gives(outcome, claim.Rules[0]) {
				c.find(RedirectLoop, claim.Object, "by %s the load balancer ends TLS, so the controller sees plain HTTP, and by %s redirects %s to itself",
					key, traffic.ShortCause(outcome.Cause), name.Host)
			}
		}
	}
}
