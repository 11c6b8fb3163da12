package claim

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// Mirroring is all of a Router that mirrored names depend on, as plain data.
type Mirroring struct {
	haproxy *v1alpha1.RouterHAProxy
	dryRun  bool
	// frontends are the DNSTarget's. One has no targets while its address is not known.
	frontends []v1alpha1.MirroredFrontend
	// absent are those that the firewall is known not to have.
	absent []string
}

// MirroringOf fills in, from the Router's status, the targets that the DNSTarget leaves out.
func MirroringOf(spec *v1alpha1.MirroredNames, firewall *v1alpha1.Router) Mirroring {
	frontends := slices.Clone(spec.Frontends)
	isRead := condition.Current(firewall, firewall.Status.Conditions, v1alpha1.ConditionHAProxyReady).Status == metav1.ConditionTrue
	var absent []string
	for i, frontend := range frontends {
		at := slices.IndexFunc(firewall.Status.Frontends, func(primary v1alpha1.PrimaryFrontend) bool { return primary.Name == frontend.Name })
		switch {
		case len(frontend.Targets) > 0:
		case at >= 0:
			frontends[i].Targets = firewall.Status.Frontends[at].Addresses
		case isRead:
			absent = append(absent, frontend.Name)
		}
	}
	return Mirroring{firewall.Spec.HAProxy, firewall.Spec.DryRun, frontends, absent}
}

// mirror is spec.mirrored, compiled.
type mirror struct {
	// names takes the place of the DNSTarget's own selection.
	names     Selector
	router    *mirroring.Selector
	frontends []v1alpha1.MirroredFrontend
	absent    []string
	// targetDryRun and routerDryRun are each one's spec.dryRun. Two dry runs preview together what both would do.
	targetDryRun, routerDryRun bool
}

// Mirror completes the selector of a DNSTarget that has spec.mirrored. Until then no host counts as mirrored.
func (s *Selector) Mirror(from Mirroring) (err error) {
	s.mirror.frontends, s.mirror.absent, s.mirror.routerDryRun = from.frontends, from.absent, from.dryRun
	s.mirror.router, err = mirroring.NewSelector(&v1alpha1.Router{Spec: v1alpha1.RouterSpec{HAProxy: from.haproxy}})
	return err
}

func (m *mirror) claims(claimant *ingress.Ingress, objects source.Objects) Result {
	c := claimer{selector: &m.names, objects: objects, meta: &claimant.Meta}
	// Of the opt-outs, kpc's dns.pfsense.org/enabled does not count: there it turns off only the Ingress's own address.
	if _, stated := claimant.Annotations.Find("dns"); stated {
		if consent, err := claimant.Annotations.Consent(); err != nil {
			c.withhold(InvalidAnnotation, err)
		} else if consent == source.OptedOut {
			return c.result
		}
	}
	if c.namesOtherTargets() {
		return c.result
	}
	namespace := m.namespaceLabels(&c)
	mirrored := claimant.MirroredBy(m.router, namespace)
	first := slices.IndexFunc(m.frontends, func(frontend v1alpha1.MirroredFrontend) bool {
		return slices.Contains(mirrored.Frontends, frontend.Name)
	})
	var targets []string
	switch {
	case namespace == nil && m.router.NeedsNamespaces():
		mirrored.Hosts = claimant.RuleHosts
		c.withhold(NotMirrored, errors.New("the Router selects by namespace, and this one has not been read; see the condition SourcesReadable"))
	case mirrored.Refusal != "":
		c.withhold(NotMirrored, errors.New("the Router does not mirror the Ingress: "+mirrored.Refusal))
	case first < 0:
		return c.result
	case m.routerDryRun && !m.targetDryRun:
		c.withhold(NotMirrored, errors.New("the Router is in dry run, so HAProxy may have no rule for this host; take the Router out of dry run"))
	case slices.Contains(m.absent, m.frontends[first].Name): // The hosts have no address, and staleAfter applies.
		c.remark(NotMirrored, fmt.Errorf("the Router's status does not list the frontend %s; check that the firewall has it", m.frontends[first].Name))
	case len(m.frontends[first].Targets) == 0:
		c.withhold(NotMirrored, fmt.Errorf("the Router's status has no address for the frontend %s; "+
			"check that it exists, and if it listens on any address, give targets in the DNSTarget's mirrored.frontends", m.frontends[first].Name))
	default:
		targets = m.frontends[first].Targets
	}
	c.readSettings()
	c.Point(mirrored.Hosts, targets)
	return c.finish()
}

func (m *mirror) namespaceLabels(c *claimer) labels.Labels {
	if m.router.NeedsNamespaces() {
		if namespace := c.Get(object.Ref{Kind: object.Namespace, Name: c.meta.Ref.Namespace}); namespace != nil {
			return namespace.Metadata().Labels
		}
	}
	return nil
}

// overlaid returns an Ingress's own result, in which its mirrored claims take the place of those on the same names.
func overlaid(own, mirrored Result) Result {
	taken := map[string]bool{}
	for _, claim := range mirrored.Claims {
		taken[claim.Name] = true
	}
	own.Claims, own.records = slices.DeleteFunc(own.Claims, func(claim Claim) bool { return taken[claim.Name] }), mirrored.records
	for _, claim := range own.Claims {
		own.records += claim.Records.Count()
	}
	own.Claims = append(own.Claims, mirrored.Claims...)
	reported := sets.New(own.Problems...)
	own.Problems = append(own.Problems, slices.DeleteFunc(mirrored.Problems, reported.Has)...)
	own.Read, own.PartlyRead = append(own.Read, mirrored.Read...), own.PartlyRead || mirrored.PartlyRead
	return own
}
