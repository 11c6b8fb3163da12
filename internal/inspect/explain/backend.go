package explain

import (
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/remote/redact"
	"github.com/portico-k8s/portico/internal/source"
)

func (b *branch) backendLinks() (service, endpoints *Link) {
	service, endpoints = newLink(topology.StepService), newLink(topology.StepEndpoints)
	if !slices.ContainsFunc(b.matches, func(one match) bool { return one.Dropped == "" }) || (b.IsDirect() && len(b.matches[0].Backends) == 0 && b.Port != 0) {
		service.raise(Blocked)
		endpoints.raise(Blocked)
		return service, endpoints
	}
	for _, one := range b.matches {
		if one.Dropped != "" {
			continue
		}
		if one.Redirect != "" {
			if one.Location == nil { // It is a whole URL as a user wrote it.
				one.Redirect = redact.URLs(one.Redirect)
			}
			service.say(Skipped, "%s redirects to %s, which is not followed", one.Object, one.Redirect)
			continue
		}
		for _, rest := range one.Unchecked {
			service.say(Skipped, "%s %s, which is not checked", one.Object, rest)
		}
		if one.Fault != "" && one.reached {
			service.raise(Blocked)
			endpoints.raise(Blocked)
		} else if len(one.Backends)+len(one.Unchecked) == 0 {
			service.say(Skipped, "%s leads to no port of a Service", one.Object)
		}
		for _, backend := range one.Backends {
			b.judgeBackend(service, endpoints, one.Object, backend)
			b.describeSiblings(service, one, backend)
		}
	}
	if b.matches[0].doubt != nil {
		service.doubt()
		endpoints.doubt()
	}
	return service, endpoints
}

// doubt makes notes of the faults of a link that the request may never reach.
func (l *Link) doubt() {
	if l.State == Broken {
		l.State, l.Findings, l.Notes = Unknown, nil, append(l.Notes, l.Findings...)
	}
}

func (b *branch) judgeBackend(service, endpoints *Link, owner object.Ref, backend source.Backend) {
	findings := b.index.OnBackend(owner, backend)
	switch backend.Presence {
	case source.External:
		service.judge(findings...)
		service.say(Skipped, "%s stands for %s, which is not checked", backend.Service, backend.ExternalName)
		if option := b.Engine.ExternalNameOption; option != "" && owner.Kind == object.Ingress { // Its own TCP and UDP ports need no option.
			service.say(Skipped, "%s follows an ExternalName only if it has %s", b.Engine.Title, option)
		}
	case source.Present:
		service.say(Fine, "%s, port %s", backend.Service, backend.Port)
		service.judge(bearingOn(service, findings)...)
		b.judgeLastHop(endpoints, backend, findings)
		switch {
		case !endpoints.sees("the EndpointSlices of "+backend.Service.String(), backend.Unseen):
		case len(backend.Ready) == 0 && len(findings) == 0:
			endpoints.say(Skipped, "%s has no selector, so its endpoints are not checked", backend.Service)
		case len(backend.Ready) == 0:
			endpoints.say(Fine, "0 of %d ready", backend.NotReady)
			endpoints.judge(bearingOn(endpoints, findings)...)
		default:
			endpoints.say(Fine, "%d of %d ready: %s", len(backend.Ready), len(backend.Ready)+backend.NotReady, listed(backend.Ready))
		}
	default:
		service.sees(backend.Service.String(), backend.Unseen)
		service.judge(findings...)
		endpoints.raise(Blocked)
	}
}
