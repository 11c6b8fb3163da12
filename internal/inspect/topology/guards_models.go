package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// probeFor returns one for the host and the path, or nil if nobody is served. Without a path it looks for one that the model gives to the rule.
func (c *Claim) probeFor(model traffic.Model, rule source.Rule, request traffic.Request) *probe {
	request.Host = dnsname.Example(cmp.Or(request.Host, c.Host))
	paths, given := []string{request.Path}, request.Path != ""
	if !given {
		paths = compare.PathsAround(cmp.Or(rule.Path, "/"))
	}
	for _, request.Path = range paths {
		p := newProbe(model, request)
		if outcome, served := p.best(); served && (given || c.Gives(outcome, rule)) {
			return p
		}
	}
	return nil
}

// view is the guards that one server has on one scheme.
type view struct {
	scheme   string
	workload object.Ref
	doubt    error
	guards   []source.Guard
}

// modelled asks the engines' models.
func (c *Claim) modelled(rule source.Rule, host, path string) (all []source.Guard) {
	if path == "" && c.Crowded() {
		return c.unjudged()
	}
	var views []view
	for _, one := range c.servers {
		views = append(views, c.viewsOf(one, rule, host, path)...)
	}
	for _, one := range views {
		for _, guard := range one.guards {
			if !slices.ContainsFunc(all, sameAs(guard)) {
				all = append(all, guard)
			}
		}
	}
	for i := range all {
		for _, one := range views {
			at := slices.IndexFunc(one.guards, sameAs(all[i]))
			switch {
			case one.doubt != nil:
				weaken(&all[i], routing.Unknown, "%w", one.doubt)
			case at < 0:
				weaken(&all[i], routing.No, "over %s, %s does not apply it", one.scheme, one.workload)
			case one.guards[at].Misled != "":
				mislead(&all[i], one.guards[at].Misled, "%s", one.guards[at].Reason)
			case one.guards[at].InForce != routing.Yes:
				weaken(&all[i], one.guards[at].InForce, "%s", one.guards[at].Reason)
			}
		}
		if unseen := c.EntryPoint.WorkloadsUnseen; unseen != nil {
			weaken(&all[i], routing.Unknown, "another release may serve it too: %w", unseen)
		}
	}
	if !has(all, source.AllowList) && !has(all, source.AnyOf) {
		all = append(all, c.unreadLists(len(views) > 0 || len(c.servers) == 0)...)
	}
	return all
}

// unjudged names an Ingress's access controls without asking a model.
func (c *Claim) unjudged() (guards []source.Guard) {
	for _, key := range slices.Sorted(maps.Keys(c.ingress.Annotations)) {
		if nginx.IsAccessControl(traffic.ShortCause(key), c.ingress.Annotations[key]) {
			guards = append(guards, source.Guard{
				Kind: source.Unidentified, Values: []string{traffic.ShortCause(key)}, By: key,
				InForce: routing.Unknown, Reason: "a host of its controller has too many paths to judge each; ask explain about one URL",
			})
		}
	}
	return guards
}

func sameAs(guard source.Guard) func(source.Guard) bool {
	return func(other source.Guard) bool { return other.String() == guard.String() }
}

// viewsOf leaves out a scheme on which nobody is served, as where HTTP is redirected.
func (c *Claim) viewsOf(one *server, rule source.Rule, host, path string) (views []view) {
	model := one.model()
	if model == nil {
		return []view{{doubt: fmt.Errorf("%s reads ingress-nginx's annotations in its own way, so %w", one.workload.Ref, ErrUnknownController)}}
	}
	for _, scheme := range []string{"HTTP", "HTTPS"} {
		p := c.probeFor(model, rule, traffic.Request{HTTPS: scheme == "HTTPS", Host: host, Path: path})
		if p == nil {
			continue
		}
		seen := view{scheme: scheme, workload: one.workload.Ref, doubt: one.doubt, guards: one.guards(p, c.ingress, path == "")}
		for i := range seen.guards {
			if guard := &seen.guards[i]; guard.JudgesAddress() && one.doubt == nil && len(p.doubts) == 0 {
				judgeTrust(one, guard)
			}
		}
		if len(p.doubts) > 0 {
			seen.doubt = cmp.Or(seen.doubt, errors.New(traffic.ShortCause(p.doubts[0].Cause)+" is set, and "+p.doubts[0].Reason))
		}
		views = append(views, seen)
	}
	return views
}

// unreadLists returns the allow-lists in an Ingress's annotations, under any prefix, for where no model has shown one.
func (c *Claim) unreadLists(serves bool) (guards []source.Guard) {
	for _, key := range slices.Sorted(maps.Keys(c.ingress.Annotations)) {
		ranges, name := object.SplitList(c.ingress.Annotations[key]), traffic.ShortCause(key)
		if (name != "whitelist-source-range" && name != "allowlist-source-range") || len(ranges) == 0 {
			continue
		}
		guard := source.Guard{Kind: source.AllowList, Values: ranges, By: key, InForce: routing.Yes}
		for _, one := range c.servers {
			if one.doubt != nil || one.model() == nil {
				weaken(&guard, routing.Unknown, "%w", cmp.Or(one.doubt, ErrUnknownController))
			}
		}
		switch {
		case len(c.servers) == 0 && c.EntryPoint.Engine.Name == "" && !strings.HasPrefix(key, routing.NginxPrefix):
			weaken(&guard, routing.Unknown, "%w", ErrUnknownController)
		case guard.InForce == routing.Yes && !serves:
			guard.InForce, guard.Reason = routing.Unknown, "the controller passes no request to this rule's backend"
		case guard.InForce == routing.Yes:
			weaken(&guard, routing.No, "its controller ignores %s", key)
		}
		guards = append(guards, guard)
	}
	return guards
}
