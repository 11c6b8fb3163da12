package doctor

import (
	"slices"
	"strconv"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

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
func (i Index) OnBackend(owner object.Ref, backend source.Backend) []Finding {
	return i.byTopic[subject{owner.String(), Topic{Via: backend.Service, Port: backend.Port}}]
}

// OnPort returns the findings on one port of a controller's Service.
func (i Index) OnPort(service object.Ref, port int32) []Finding {
	return i.byTopic[subject{service.String(), Topic{Port: strconv.Itoa(int(port))}}]
}

// OnCertificate returns the findings on a certificate, leaving out the other hosts that it is listed for.
func (i Index) OnCertificate(certificate source.Certificate) []Finding {
	if certificate.Secret.Name == "" {
		return nil
	}
	all := i.byTopic[subject{certificate.Owner.String(), Topic{Via: certificate.Secret}}]
	if certificate.Host == dnsname.AnyHost {
		return all
	}
	return slices.Concat(all, i.byTopic[subject{certificate.Owner.String(), Topic{Host: certificate.Host, Via: certificate.Secret}}])
}

// OnAttachment returns why a route's Gateway does not take this one of its hosts.
func (i Index) OnAttachment(claim *topology.Claim) []Finding {
	all := slices.Clone(i.byTopic[subject{claim.Object.String(), Topic{Via: claim.EntryPoint.Controller}}])
	return slices.DeleteFunc(all, func(finding Finding) bool { return finding.Code == RouteNotAccepted && finding.Cause != claim.Refusal })
}

// OnFrontend returns what a Router refuses of an Ingress as a whole, or of one of its hosts.
func (i Index) OnFrontend(ingress object.Ref, host string, frontend topology.Frontend) []Finding {
	return slices.Concat(
		i.byTopic[subject{ingress.String(), Topic{Via: frontend.Router}}],
		i.byTopic[subject{ingress.String(), Topic{Host: host, Via: frontend.Router}}],
	)
}
