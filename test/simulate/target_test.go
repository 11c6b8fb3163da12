//go:build simulate

package simulate

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// liftedLimits leave a removal a moment's delay, and hold none that has no rival.
const liftedLimits = `deleteAfter: 300ms, deletionLimit: 1000, burstLimit: "100%", `

// target is one installation's DNSTarget or Router for a backend.
type target struct {
	*installation

	backend *backend
	model   model.Zone
	// recentRemovals is the count in its status.
	recentRemovals int
}

func (in *installation) addTarget(b *backend) {
	t := &target{installation: in, backend: b, model: model.Zone{
		Apex: zone, Builtin: b.name == "builtin", Unlimited: in.has(unlimited), Reserved: map[string]string{},
		PicksClasses: in.has(pickedClass) && len(in.targets) == 0, Piecemeal: !b.conditional,
	}}
	in.targets, b.targets = append(in.targets, t), append(b.targets, t)
	settings := "owner: " + in.owner + ", "
	if in.has(unlimited) {
		settings += liftedLimits
	} else if in.has(dwindling) {
		settings += "deleteAfter: 1s, deletionLimit: 1000, " // Only the count of those that have gone can hold the next.
	}
	if in.has(staleSoon) && !t.isRouter() {
		settings += "staleAfter: " + staleAfter.String() + ", "
	}
	if t.model.PicksClasses {
		settings += "select: {ingressClasses: [lan]}, "
	}
	in.putSecret(b.name, b.login)
	const object = `{apiVersion: portico.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}`
	switch {
	case t.isRouter():
		in.apply(object, "Router", b.name, settings+b.spec)
	case b.router != "":
		in.apply(object, "Router", b.name, b.router)
		fallthrough
	default:
		in.apply(object, "DNSTarget", b.name, settings+"domains: ["+zone+"], "+b.spec)
	}
	in.always(in.name+" approves "+b.name, 20*time.Second, func(*rand.Rand) { t.approve() })
	in.checks, in.observers = append(in.checks, t.converged), append(in.observers, t.noteStatus)
}

func (t *target) noteStatus(c change) {
	if c.after != nil && c.after.GetName() == t.backend.name && (c.resource == "dnstargets" || (c.resource == "routers" && t.isRouter())) {
		count, _, _ := unstructured.NestedInt64(c.after.Object, "status", "recentRemovals", "count")
		t.recentRemovals = int(count)
	}
}

func (in *installation) hasRouter() bool { return slices.ContainsFunc(in.targets, (*target).isRouter) }

func (t *target) isRouter() bool { return t.backend.name == packages.name }

func (t *target) isForeign(r model.Record) bool { return slices.Contains(t.model.Foreign(), r) }

// status returns the object, its conditions, and the names or items that it holds back with their id.
func (t *target) status() (object client.Object, conditions []metav1.Condition, held v1alpha1.HeldRemovals) {
	var hold *v1alpha1.HeldRemovals
	if t.isRouter() {
		var router v1alpha1.Router
		t.get("", t.backend.name, &router)
		object, conditions, hold = &router, router.Status.Conditions, router.Status.HeldRemovals
	} else {
		var dnsTarget v1alpha1.DNSTarget
		t.get("", t.backend.name, &dnsTarget)
		object, conditions, hold = &dnsTarget, dnsTarget.Status.Conditions, dnsTarget.Status.HeldRemovals
	}
	if hold != nil {
		held = *hold
	}
	for i, name := range held.Names {
		held.Names[i] = t.hostOf(name[strings.LastIndex(name, "/")+1:])
	}
	return object, conditions, held
}

// hostOf returns the host of a mirrored frontend, and any other name as it is.
func (t *target) hostOf(name string) string {
	if at := slices.IndexFunc(t.backend.state, func(r model.Record) bool { return strings.HasSuffix(r.Rest, " item="+name) }); at >= 0 {
		return t.backend.state[at].Host
	}
	return name
}

// approve is a careful user, who accepts a hold only if it has none of a twin's names.
func (t *target) approve() {
	object, _, held := t.status()
	if held.ID == "" || (t.has(dwindling) && t.stormy) || slices.ContainsFunc(held.Names, t.isTwins) {
		return
	}
	t.record("%s approves on %s: %s", t.name, t.backend.name, held.Names)
	t.model.Approve(held.Names...)
	object.SetAnnotations(map[string]string{"portico.dev/approve-removals": held.ID})
	program.Must(t, t.server.Client.Update(t.Context(), object))
}

// replacesAlias reports whether a write is the first of the two that give an alias on Pi-hole its new target.
func (t *target) replacesAlias(write model.Write) bool {
	if t.backend.name != "pihole" || len(write.Removed) != 1 || len(write.Added) > 0 {
		return false
	}
	old := write.Removed[0]
	return old.Type == "CNAME" && !t.isForeign(old) &&
		slices.ContainsFunc(t.claimants, func(c *claimant) bool { return c.claim.Host == old.Host && !slices.Contains(c.values, old.Address) })
}

func (t *target) isAnothers(host string) bool {
	return slices.ContainsFunc(t.backend.state, func(r model.Record) bool { return r.Host == host && t.isForeign(r) })
}

func (t *target) isTwins(host string) bool {
	return slices.ContainsFunc(t.backend.targets, func(twin *target) bool {
		return twin != t && twin.owner == t.owner &&
			slices.ContainsFunc(t.backend.state, func(r model.Record) bool { return r.Host == host && !twin.isForeign(r) })
	})
}

// wanted returns the values that each host is to have, sorted.
func (t *target) wanted() map[string][]string {
	wanted := map[string][]string{}
	for _, c := range t.claimants {
		host := c.claim.Host
		if !t.takes(c) || (c.refused != nil && c.refused(t)) || t.isAnothers(host) || (strings.HasPrefix(host, "*") && !t.backend.stores("*")) {
			continue
		}
		if t.model.PicksClasses && c.kind != ingress {
			continue
		}
		if c.hides != "" {
			wanted[c.hides] = slices.Clone(t.wildcard.values)
		}
		for i, recordType := range c.types {
			if t.backend.stores(recordType) {
				wanted[host] = append(wanted[host], c.values[i])
			}
		}
		slices.Sort(wanted[host])
	}
	return wanted
}

// takes reports whether a claimant is one for this kind of target.
func (t *target) takes(c *claimant) bool {
	return t.isRouter() == c.kind.forRouter && (c.only == nil || slices.Contains(c.only, t.backend.name))
}

func (t *target) converged() *model.Violation {
	differs := func(subject, format string, values ...any) *model.Violation {
		return diverges(subject, format+", on %s", append(values, t.backend.name)...)
	}
	_, conditions, held := t.status()
	// A hold that has a twin's name in it is never approved.
	stuck := slices.ContainsFunc(held.Names, t.isTwins)
	wanted, got := t.wanted(), map[string][]string{}
	for _, r := range t.backend.state {
		switch {
		case t.isForeign(r):
		case stuck && slices.Contains(held.Names, r.Host):
			delete(wanted, r.Host)
		case wanted[r.Host] == nil:
			return cmp.Or(t.model.JudgeExpiry([]model.Record{r}), differs(r.Host, "has %v left over", r))
		case r.Value() != "":
			got[r.Host] = append(got[r.Host], r.Value())
		}
	}
	if violation := model.JudgeWildcards(t.backend.state); violation != nil {
		return violation
	}
	for _, host := range slices.Sorted(maps.Keys(wanted)) {
		if slices.Sort(got[host]); !slices.Equal(got[host], wanted[host]) {
			return differs(host, "has %q, want %q", got[host], wanted[host])
		}
	}
	ready := meta.FindStatusCondition(conditions, "Ready")
	if ready == nil || (ready.Status != metav1.ConditionTrue && (!t.hasTwin() || ready.Reason != "SharedOwner")) || (held.ID != "" && !stuck) {
		return differs(t.backend.name, "has the condition %v, and holds %q", ready, held.Names)
	}
	return nil
}

func (t *target) hasTwin() bool {
	return slices.ContainsFunc(t.backend.targets, func(other *target) bool { return other != t && other.owner == t.owner })
}
