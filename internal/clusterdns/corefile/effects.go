package corefile

import (
	"fmt"
	"slices"
	"strings"
)

// effects finds the plugins that no query can reach.
type effects struct {
	routes routes
	steps  int
}

func checkEffects(parsed *config, swallowed []Finding) []Finding {
	e := effects{routes: routesOf(parsed.served)}
	zones := map[*block][]servedZone{}
	for _, s := range parsed.served {
		if s.zone == strings.ToLower(s.zone) { // One with capitals has its own finding.
			zones[s.block] = append(zones[s.block], s)
		}
	}
	var findings []Finding
	for _, b := range parsed.blocks {
		for _, h := range b.handlers() {
			if h.unsure || h.plugin == "rewrite" || h.plugin == "acl" || len(zones[b]) == 0 || slices.ContainsFunc(b.keys, word.isUnsure) {
				continue
			}
			// A zone of a ClusterDNS has a copy of each forward of the file, whether or not it needs them all.
			if hosts := b.stanzas["hosts"]; h.plugin == "forward" && len(hosts) > 0 && hosts[0].text(0) == "/dev/null" && hosts[0].has("fallthrough") {
				continue
			}
			if e.steps += len(b.keys); e.steps > maxLoopSteps {
				return append(findings, h.name.finding(TooLarge, "there are too many plugins to follow queries through", "use fewer in each block"))
			}
			cause, by, fix := e.obstacle(h, b, zones[b])
			if cause != "" && !slices.ContainsFunc(swallowed, func(f Finding) bool { return by == place{f.File, f.Line} }) {
				findings = append(findings, h.name.finding(NoEffect, fmt.Sprintf("no query reaches this %s, since %s", h.plugin, cause), fix))
			}
		}
	}
	return findings
}

// obstacle returns no cause if some query reaches the handler.
func (e *effects) obstacle(h *handler, b *block, served []servedZone) (cause string, by place, fix string) {
	// A rewrite leads names to a plugin whose zones the block does not serve.
	renames := len(b.stanzas["rewrite"]) > 0
	cause, fix = "its server block serves none of its zones", "correct the zones, or move it to the block that serves them"
	for _, s := range served {
		for _, zone := range h.zones {
			if within(s.zone, zone) {
				zone = s.zone
			}
			name := "portico-sample." + zone
			if zone == "." {
				name = outsideName
			}
			if e.steps += 1 + len(b.chain); e.steps > maxLoopSteps {
				return "", by, ""
			}
			if !within(zone, s.zone) && !renames {
				continue
			}
			other, _ := e.routes.find(endpoint{s.scheme, name, s.port}, func(z servedZone) bool {
				return z.block == b || !z.filtered && slices.Equal(z.binds, s.binds)
			})
			switch f := b.fateOf(query{name: name}, h); {
			case len(other.zone) > len(s.zone) && other.block != b && !renames:
				cause, by, fix = fmt.Sprintf("the server block at %s gets them", other.key.place), other.key.place, "move it to that block"
			case f.taker != nil && f.taker.hides(h):
				by, fix = f.taker.name.place, "remove it, or for the other: "+f.taker.mend()
				cause = fmt.Sprintf("%s at %s takes them first", f.taker.plugin, by)
			default:
				return "", by, ""
			}
		}
	}
	return cause, by, fix
}

// hides reports whether a handler that takes one name of the later one's zone takes them all.
func (h *handler) hides(later *handler) bool {
	switch h.plugin {
	case "template":
		return len(h.patterns) == 0 || len(h.through) == 0
	case "forward": // k3s imports the overrides ahead of its own forward, so that one of theirs can replace it.
		return h.name.file == "" || later.name.file != ""
	case "file", "secondary": // Among their uses, the longest zone counts and not the first.
		return later.plugin != h.plugin
	}
	return true
}
