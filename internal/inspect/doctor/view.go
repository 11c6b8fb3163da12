package doctor

import (
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Ways returns the ways in, which callers must not change.
func (s *Snapshot) Ways() *topology.Model { return s.model }

// FromFiles reports whether the objects came from files.
func (s *Snapshot) FromFiles() bool { return s.fromFiles }

// Policies names the ExposurePolicies that were audited.
func (s *Snapshot) Policies() (refs []object.Ref) {
	for _, policy := range s.audited.items {
		refs = append(refs, object.Ref{Kind: object.ExposurePolicy, Name: policy.Name})
	}
	return refs
}

// StoppedOperators names the operators' Deployments if none of them has an available replica.
func (s *Snapshot) StoppedOperators() (refs []object.Ref, unseen error) {
	for _, one := range s.operators.items {
		if one.available {
			return nil, nil
		}
		refs = append(refs, one.ref)
	}
	return refs, s.operators.err
}

// Unseen says why the objects of a kind in a namespace are not all known. The empty namespace stands for all.
func (s *Snapshot) Unseen(kind object.Kind, namespace string) error {
	switch kind {
	case object.Service:
		return s.services.errIn(namespace)
	case object.EndpointSlice:
		return s.slices.errIn(namespace)
	case object.Ingress:
		return s.ingresses.errIn(namespace)
	case object.IngressClass:
		return s.classes.err
	case object.IngressController:
		return s.controllers.err
	case object.DNSTarget:
		return s.previews.err
	case object.Router:
		return s.routers.err
	case object.ExposurePolicy:
		return s.policies.err
	}
	return s.foreign[kind].errIn(namespace)
}

// Index finds findings by what they concern.
type Index struct {
	byTopic map[subject][]Finding
	byHost  map[string][]Finding
}

type subject struct {
	object string
	topic  Topic
}

// NewIndex keeps the order of the findings.
func NewIndex(findings []Finding) Index {
	index := Index{byTopic: map[subject][]Finding{}, byHost: map[string][]Finding{}}
	for _, finding := range findings {
		if via := finding.Topic.Via.Kind; finding.Topic.Host != "" && via != object.Secret && via != object.Router {
			index.byHost[finding.Topic.Host] = append(index.byHost[finding.Topic.Host], finding)
		} else {
			key := subject{finding.Object, finding.Topic}
			index.byTopic[key] = append(index.byTopic[key], finding)
		}
	}
	return index
}

// OnObject returns the findings that concern an object as a whole.
func (i Index) OnObject(ref object.Ref) []Finding { return i.byTopic[subject{object: ref.String()}] }

// OnHost returns the findings on a name's claims and records, whichever object they name.
func (i Index) OnHost(host string) []Finding { return i.byHost[host] }

// OnBackend returns the findings on one backend of an Ingress, a route or a Service.
func (i Index) OnBackend(owner object.Ref, backend topology.Backend) []Finding {
	return i.byTopic[subject{owner.String(), Topic{Via: backend.Service, Port: backend.Port}}]
}

// OnCertificate returns the findings on a certificate, leaving out the other hosts that it is listed for.
func (i Index) OnCertificate(certificate topology.Certificate) []Finding {
	if certificate.Secret.Name == "" {
		return nil
	}
	all := i.byTopic[subject{certificate.Owner.String(), Topic{Via: certificate.Secret}}]
	if certificate.Host == topology.AnyHost {
		return all
	}
	return slices.Concat(all, i.byTopic[subject{certificate.Owner.String(), Topic{Host: certificate.Host, Via: certificate.Secret}}])
}

// OnAttachment returns why a route's Gateway does not take this one of its hosts.
func (i Index) OnAttachment(claim *topology.Claim) []Finding {
	all := slices.Clone(i.byTopic[subject{claim.Object.String(), Topic{Via: claim.Entrance.Controller}}])
	return slices.DeleteFunc(all, func(finding Finding) bool { return finding.Code == RouteNotAccepted && finding.Cause != claim.Refusal })
}

// OnFront returns what a Router refuses of an Ingress as a whole, or of one of its hosts.
func (i Index) OnFront(ingress object.Ref, host string, front topology.Front) []Finding {
	return slices.Concat(i.byTopic[subject{ingress.String(), Topic{Via: front.Router}}], i.byTopic[subject{ingress.String(), Topic{Host: host, Via: front.Router}}])
}
