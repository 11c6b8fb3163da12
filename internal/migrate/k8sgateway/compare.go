package k8sgateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// Change is a name that Portico answers otherwise than k8s_gateway.
type Change struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
	Why    string `json:"why"`
}

func (c Change) String() string {
	return c.Name + ": " + c.Before + " becomes " + c.After + "; " + c.Why
}

// compare holds the model of k8s_gateway against the operator's own plan for a target.
func (t *translation) compare(ctx context.Context, s *settings, target *v1alpha1.DNSTarget, objects *objects) {
	before := t.readAnswers(ctx, s, target.Spec.Domains, objects)
	preview, err := t.preview(ctx, target, objects)
	if err == nil && t.trustWildcards(target, before, preview.Lines) {
		preview, err = t.preview(ctx, target, objects)
	}
	if err != nil {
		t.fail("the result cannot be planned: %v", err)
		return
	}
	for _, cause := range preview.Unreadable {
		migrate.Note(&t.Uncompared, "%s", cause)
	}
	after, lines := answers{}, map[string]plan.Line{}
	for _, line := range preview.Lines {
		if lines[line.Stored.Name] = line; line.After != nil && len(line.After.Records) > 0 {
			after[line.Stored.Name] = answerOf(line, &target.Spec)
		}
	}
	t.listChanges(before, after, lines, target, objects)
}

func (t *translation) listChanges(before, after answers, lines map[string]plan.Line, target *v1alpha1.DNSTarget, objects *objects) {
	nameServers := builtin.NameServers([]*v1alpha1.DNSTarget{target})
	for _, name := range source.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))) {
		was, is := before.at(name), after.at(name)
		if slices.Contains(nameServers, name) {
			is = after[name] // No wildcard covers it.
		}
		change := Change{name, objects.text(was, target), objects.text(is, target), whyChanged(was, is, lines[name])}
		switch _, stored := after[name]; {
		case !encloses(target.Spec.Domains, name):
			if change.After, change.Why = "no answer", "it is in no domain; to keep it, give another --domain"; slices.Contains(t.Changes, change) {
				continue
			}
			t.Changes = append(t.Changes, change)
		case !slices.Equal(was.values, is.values):
			t.Changes = append(t.Changes, change)
		case stored && dnsname.IsWildcard(name):
			t.Changes = append(t.Changes, Change{
				"*." + name, objects.text(answer{}, target), change.After,
				"Portico's wildcards cover any number of labels, as in public DNS",
			})
		}
		t.Compared++
	}
}

func (t *translation) readAnswers(ctx context.Context, s *settings, domains []string, objects *objects) (found answers) {
	var needed []object.Kind
	for _, kind := range s.resources {
		needed = append(needed, object.Kind(kind))
	}
	if s.reads(routeKinds...) {
		needed = append(needed, object.Gateway)
	}
	objects.Load(ctx, kinds.Queries.Needs(needed...)...)
	objects.Read(func(stored store.View) {
		view := kinds.Queries.In(stored)
		found = s.answers(view, domains)
		for _, kind := range needed {
			if err := view.Status(kind).Err; err != nil {
				migrate.Note(&t.Uncompared, "%v", err)
			}
		}
	})
	return found
}

// noRecords is the store of a built-in server that has just been installed.
type noRecords struct{}

func (noRecords) List(context.Context) ([]state.Document, error) { return nil, nil }
func (noRecords) Put(context.Context, state.Document) (string, error) {
	return "", errors.New("an import writes nothing")
}

func (t *translation) preview(ctx context.Context, target *v1alpha1.DNSTarget, objects *objects) (controller.Preview, error) {
	var stored v1alpha1.DNSTarget
	admitted, err := migrate.Admit(target)
	if err == nil {
		err = admitted.Decode(&stored)
	}
	if err != nil {
		return controller.Preview{}, err
	}
	snapshot := &config.Snapshot{Targets: map[string]*v1alpha1.DNSTarget{stored.Name: &stored}, Namespace: t.options.Namespace, Partial: true}
	shared := &connect.Shared{Builtin: builtin.NewStorage(noRecords{}, nil)}
	preview := controller.NewPreview(ctx, controller.Prepare(&stored, snapshot), shared, objects.Store)
	return preview, preview.Failure
}

// trustWildcards reports whether it had to list the namespaces of wildcards, which under k8s_gateway keep nobody out.
func (t *translation) trustWildcards(target *v1alpha1.DNSTarget, before answers, lines []plan.Line) bool {
	var trusted []string
	for _, line := range lines {
		if slices.ContainsFunc(line.Problems, func(problem reconcile.Problem) bool { return problem.Reason == plan.WildcardHeld }) {
			for covering := range dnsname.Covering(line.Stored.Name) {
				for _, ref := range before[covering].from {
					if dnsname.IsWildcard(covering) {
						trusted = append(trusted, ref.Namespace)
					}
				}
			}
		}
	}
	if target.Spec.TrustedNamespaces = source.Distinct(trusted); len(trusted) > 0 {
		t.todo("trustedNamespaces lists those whose wildcard would keep out other namespaces' names; they may also speak for the domain")
	}
	return len(trusted) > 0
}

// answerOf takes an alias for its target's addresses only where Portico gives those with it.
func answerOf(line plan.Line, spec *v1alpha1.DNSTargetSpec) answer {
	var values []string
	for _, set := range line.After.Records {
		switch {
		case set.Type == record.TXT:
			values = append(values, quoted(set.Values)...)
		case set.Type == record.CNAME && len(spec.Builtin.Upstreams) == 0 && !encloses(spec.Domains, set.Values[0]):
			values = append(values, bareAlias+set.Values[0])
		default:
			values = append(values, set.Values...)
		}
	}
	return answer{source.Distinct(values), line.Claimants}
}

const bareAlias = "only an alias of "

func (o *objects) text(a answer, target *v1alpha1.DNSTarget) string {
	if len(a.values) == 0 && len(target.Spec.Builtin.Upstreams) > 0 {
		return "the upstreams' answer"
	}
	var values []string
	for _, value := range a.values {
		values = append(values, o.describe(value))
	}
	return cmp.Or(strings.Join(values, " and "), "no answer")
}

func whyChanged(was, is answer, line plan.Line) string {
	var first object.Ref
	for _, refs := range [][]object.Ref{is.from, was.from} {
		if len(refs) > 0 {
			first = slices.MinFunc(refs, object.Ref.Compare)
		}
	}
	switch {
	case len(line.Problems) > 0:
		return line.Problems[0].Object.String() + ": " + line.Problems[0].Message
	case len(is.values) > 0 && strings.HasPrefix(is.values[0], bareAlias):
		return "behind dnsmasq that gives no address; set builtin.upstreams"
	case len(was.values) == 0:
		return "k8s_gateway passes over this name of " + first.String()
	case slices.Contains(routeKinds, string(first.Kind)):
		return "Portico answers only where a Gateway has accepted " + first.String() + ", on a listener for the name"
	}
	return "the two read " + first.String() + " differently"
}
