// Package compare asks two engines' models about requests that it derives from the Ingresses, and reports where they differ.
package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Side is an engine as it runs, or as it would.
type Side struct {
	Engine     engine.Engine
	Controller *v1alpha1.IngressController
	Pod        engine.Pod
}

// Engines returns one example of each difference, sorted by key. It takes what is accepted from after's spec.
// judged is false if one of the engines has no model for its pod.
func Engines(before, after Side, objects traffic.Objects) (differences []Difference, judged bool) {
	c := comparison{
		before: before.Engine.Model(before.Controller, before.Pod, objects), after: after.Engine.Model(after.Controller, after.Pod, objects),
		successor: after.Engine, accepted: traffic.AcceptedBy(&after.Controller.Spec), found: map[string]*Difference{},
	}
	if c.before == nil || c.after == nil {
		return nil, false
	}
	if len(c.accepted.Causes) > 0 {
		c.lenient = without(before, objects, c.accepted.Causes)
	}
	c.askAll(objects)
	c.noteIdleSettings(before, after)
	if after.Engine.Traffic(after.Controller, after.Pod).BuffersResponses && !before.Engine.Traffic(before.Controller, before.Pod).BuffersResponses {
		c.noteSetting("response-buffering", "http.maxBodySize would hold each response back until it is complete, which stalls streams")
	}
	for _, key := range slices.Sorted(maps.Keys(c.found)) {
		differences = append(differences, *c.found[key])
	}
	return differences, true
}

// noteIdleSettings reports the access controls for all Ingresses that are dropped, and that bear on none of today's.
func (c *comparison) noteIdleSettings(before, after Side) {
	settings, has := before.Engine.(engine.Settings)
	if !has {
		return
	}
	known := after.Engine.Traffic(after.Controller, after.Pod).Others
	for _, difference := range c.found {
		known = append(known, difference.Cause)
	}
	for _, key := range settings.AccessSettings(before.Pod.ConfigMaps[settings.SettingsConfigMap(before.Controller)]) {
		if !slices.Contains(known, key) {
			c.noteSetting(key, "an Ingress that comes later would be served without it")
		}
	}
}

// noteSetting reports a doubt that no derived request shows.
func (c *comparison) noteSetting(cause, reason string) {
	doubted := traffic.Outcome{}.Doubted(traffic.Doubt{Cause: cause, Reason: reason})
	c.noteDoubts(traffic.Request{HTTPS: true, Host: otherHost, Path: "/", Client: strangers[0]}, doubted, traffic.Outcome{})
}

// without returns the model of an engine that lacks some annotations, settings and flags.
func without(side Side, objects traffic.Objects, causes []string) traffic.Model {
	strip := func(data map[string]string) map[string]string {
		data = maps.Clone(data)
		maps.DeleteFunc(data, func(key, _ string) bool { return slices.Contains(causes, key) })
		return data
	}
	pod, ingresses := engine.Pod{ConfigMaps: map[string]map[string]string{}}, []*networkingv1.Ingress(nil)
	pod.Container.Args = engine.Args(strip(side.Pod.Flags()))
	for name, data := range side.Pod.ConfigMaps {
		pod.ConfigMaps[name] = strip(data)
	}
	for _, ingress := range objects.Ingresses {
		stripped := *ingress
		stripped.Annotations = strip(ingress.Annotations)
		ingresses = append(ingresses, &stripped)
	}
	objects.Ingresses = ingresses
	return side.Engine.Model(side.Controller, pod, objects)
}

type comparison struct {
	// lenient is before without the causes whose loss is accepted everywhere. It may be nil.
	before, after, lenient traffic.Model
	successor              engine.Engine
	accepted               traffic.Accepted
	found                  map[string]*Difference
}

// ask compares the answers to one request. It returns them as they are likely to be, and reports whether they agree.
func (c *comparison) ask(request traffic.Request, only ...Kind) (before, after traffic.Outcome, agree bool) {
	before, after = c.before.Answer(request), c.after.Answer(request)
	open := c.noteDoubts(request, before, after)
	before, after = likely(before), likely(after)
	if open {
		return before, after, false
	}
	changes := differ(request, before, after)
	for _, one := range changes {
		if len(only) > 0 && !slices.Contains(only, one.kind) {
			continue
		}
		accepted := slices.Contains(c.accepted.Causes, one.cause) ||
			(one.kind == Opens && c.accepted.Covers(traffic.Doubt{Ingress: before.Ingress, Cause: one.cause})) ||
			(c.lenient != nil && !slices.Contains(differ(request, likely(c.lenient.Answer(request)), after), one))
		if request.Proxy.IsValid() { // The same request without the proxy has agreed.
			one.cause = nginx.KeyForwardedHeaders
		}
		owner := cmp.Or(before.Ingress, after.Ingress, "default-backend")
		key := owner + ":" + string(one.kind) + ":" + traffic.ShortCause(one.cause)
		c.note(Difference{Kind: one.kind, Key: key, Cause: one.cause, Request: request, Before: before, After: after, Accepted: accepted})
	}
	return before, after, len(changes) == 0
}

// noteDoubts reports whether one of them is not accepted. A setting that both engines have is no difference.
func (c *comparison) noteDoubts(request traffic.Request, before, after traffic.Outcome) (open bool) {
	for _, doubt := range slices.Concat(before.Doubts, after.Doubts) {
		if doubt.Ingress == "" && slices.Contains(before.Doubts, doubt) && slices.Contains(after.Doubts, doubt) {
			continue
		}
		accepted := c.accepted.Covers(doubt)
		open = open || !accepted
		c.note(Difference{
			Kind: Unjudged, Key: doubt.Key(), Cause: doubt.Cause, Reason: doubt.Reason, Request: request, Before: before, After: after, Accepted: accepted,
			Ingresses: []string{doubt.Ingress},
		})
	}
	return open
}

// note keeps the first example of a difference, unless only a later one stops the switch.
func (c *comparison) note(difference Difference) {
	difference.Accepted = difference.Accepted || slices.Contains(c.accepted.Keys, difference.Key)
	names := append([]string{difference.Before.Ingress, difference.After.Ingress}, difference.Ingresses...)
	kept := c.found[difference.Key]
	if kept == nil || (kept.Accepted && !difference.Accepted) {
		kept, difference.Ingresses, difference.Fix = &difference, nil, fixFor(difference.Cause, c.successor)
		c.found[difference.Key] = kept
	}
	for _, name := range names {
		if at, listed := slices.BinarySearch(kept.Ingresses, name); name != "" && !listed {
			kept.Ingresses = slices.Insert(kept.Ingresses, at, name)
		}
	}
}

func likely(outcome traffic.Outcome) traffic.Outcome {
	if outcome.Result == traffic.Unknown {
		outcome.Result, outcome.Doubts = outcome.Likely, nil
	}
	return outcome
}

// change is one way in which two outcomes differ. Its cause is an annotation, a setting, a status or a word.
type change struct {
	kind  Kind
	cause string
}

func differ(request traffic.Request, before, after traffic.Outcome) []change {
	why := func(outcome traffic.Outcome) string {
		if outcome.Result == traffic.Redirected {
			return cmp.Or(outcome.Cause, "redirect")
		}
		return cmp.Or(outcome.Cause, strconv.Itoa(outcome.Status))
	}
	secured := "https://" + request.Host + request.Path
	switch was, is := before.Result, after.Result; {
	case was == traffic.Redirected && before.Location == request.URL(): // A client that is sent round in a loop has nothing to lose.
		return nil
	case was != traffic.Served && after.Backend == traffic.Itself:
		return nil
	case was == traffic.Served && is == traffic.Served:
		return differServed(before, after)
	case is == traffic.Served, was == traffic.Refused && before.Status == 0 && strings.HasPrefix(before.Cause, "ssl-") && (is != was || after.Status != 0):
		return []change{{Opens, why(before)}}
	case was == traffic.Refused, is == traffic.Redirected && was == is && !request.HTTPS && samePath(after.Location, secured):
		return nil // What happens over HTTPS is compared on its own.
	case was == traffic.Redirected && is == traffic.Refused && before.Location == secured && after.Status == traffic.StatusNotFound:
		return nil
	case was == is && samePath(before.Location, after.Location):
		return nil
	case was == traffic.Redirected && before.Cause == nginx.KeyGlobalAuth && after.Cause == before.Cause:
		return []change{{Breaks, nginx.KeyGlobalSignIn}}
	case was == is:
		return []change{{Changes, why(before)}}
	case is == traffic.Refused && after.Cause == "" && (was == traffic.Redirected || before.Cause != ""):
		return []change{{Breaks, why(before)}}
	}
	return []change{{Breaks, why(after)}}
}

func differServed(before, after traffic.Outcome) (changes []change) {
	add := func(differs bool, kind Kind, cause string) {
		if differs {
			changes = append(changes, change{kind, cause})
		}
	}
	switch {
	case before.Backend != after.Backend:
		return []change{{Changes, "backend"}}
	case before.PassesTLS != after.PassesTLS:
		return []change{{Changes, nginx.Prefix + "ssl-passthrough"}}
	}
	add(!samePath(before.Path, after.Path), Changes, nginx.Prefix+"rewrite-target")
	add(before.Headers.AddedFrom != after.Headers.AddedFrom, Changes, nginx.Prefix+"custom-headers")
	add(slices.ContainsFunc(before.AuthHeaders, func(name string) bool { return !slices.Contains(after.AuthHeaders, name) }), Opens, nginx.KeyGlobalAuthHeaders)
	add(before.Headers.HSTS && !after.Headers.HSTS, Opens, nginx.KeyHSTS)
	add(slices.ContainsFunc(before.Headers.Hidden, func(name string) bool { return !slices.Contains(after.Headers.Hidden, name) }), Opens, nginx.KeyHideHeaders)
	return changes
}
