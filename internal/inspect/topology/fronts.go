package topology

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// frontKey finds the routes that pass a host's requests to a port of a controller's Service, as an ALB does to ingress-nginx.
type frontKey struct {
	servedPort

	host string
	// below says that the routes are for names under host, which is a wildcard or any host.
	below bool
}

// fronts holds the routes whose backend is another controller.
type fronts struct {
	claims   map[frontKey][]*Claim
	services map[object.Ref]bool
	judged   map[frontKey][]evidence
}

func frontsOf(model *Model) fronts {
	f := fronts{claims: map[frontKey][]*Claim{}, services: map[object.Ref]bool{}, judged: map[frontKey][]evidence{}}
	controllers := map[object.Ref]bool{}
	for _, entry := range model.EntryPoints {
		for _, service := range entry.Services {
			controllers[service.Service] = controllers[service.Service] || !entry.IsDirect()
		}
	}
	for _, name := range model.Names {
		for _, claim := range name.Claims {
			for _, rule := range claim.Rules {
				for _, backend := range rule.Backends {
					if controllers[backend.Service] && claim.Refusal == "" && rule.Redirect == "" && leadsOnward(claim.EntryPoint, backend.Service) {
						f.add(claim, servedPort{backend.Service, backend.Port})
					}
				}
			}
		}
	}
	return f
}

// leadsOnward reports whether an entry point is a controller, and a Service is not its own.
func leadsOnward(entry *source.EntryPoint, service object.Ref) bool {
	return entry != nil && !entry.IsDirect() && !slices.ContainsFunc(entry.Services, func(own *source.Balancer) bool { return own.Service == service })
}

func (f fronts) add(claim *Claim, to servedPort) {
	f.services[to.service] = true
	for host := range dnsname.Covering(claim.Host) {
		key := frontKey{to, host, host != claim.Host}
		f.claims[key] = append(f.claims[key], claim)
	}
}

// judgeFronts counts the controllers that pass the claim's requests to its own.
func (j *judge) judgeFronts(claim *Claim) (all []evidence) {
	for _, service := range claim.EntryPoint.Services {
		if !j.fronts.services[service.Service] {
			continue
		}
		for _, port := range claim.portsOf(service) {
			for _, to := range []servedPort{{service.Service, port.Name}, {service.Service, strconv.Itoa(int(port.Port))}} {
				for host := range dnsname.Covering(claim.Host) {
					all = append(all, j.judgeFront(frontKey{to, host, false})...)
				}
				all = append(all, j.judgeFront(frontKey{to, claim.Host, true})...)
			}
		}
	}
	return all
}

// judgeFront returns only the evidence that decides, so that many routes before one controller cost little.
func (j *judge) judgeFront(key frontKey) []evidence {
	all, known := j.fronts.judged[key]
	if known || len(j.fronts.claims[key]) == 0 {
		return all
	}
	j.fronts.judged[key] = nil // This ends a loop of controllers.
	for _, front := range j.fronts.claims[key] {
		for _, ground := range j.evidenceOn(front, answersFor(front, j.model.Name(front.Host))) {
			ground.reason, ground.proxy = fmt.Sprintf("%s leads to its controller, and %s", front.Object, ground.reason), front.Object.String()
			if key.below && ground.exposure == Public { // The controller may have a nearer rule for that name.
				ground.exposure = Unknown
			}
			all = append(all, ground)
		}
	}
	j.fronts.judged[key] = slices.Clone(weigh(all)[:min(len(all), 1)])
	return j.fronts.judged[key]
}
