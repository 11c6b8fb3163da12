package diff

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/source"
)

const plain = "http"

// port is where clients connect. A doubted one may not lead to the rule after all.
type port struct {
	protocol string
	number   int32
	doubted  bool
}

// portsOf returns those of the listeners that take a rule.
func portsOf(claim *topology.Claim, rule source.Rule) (ports []port) {
	for _, listener := range claim.Listeners {
		if listener.Refusal == "" && (len(rule.Ports) == 0 || slices.Contains(rule.Ports, listener.Port)) {
			ports = append(ports, port{protocol: strings.ToLower(listener.Protocol), number: listener.Port})
		}
	}
	return ports
}

// comparePorts reports where a rule is served and its predecessors were not. HTTPS on its usual port opens nothing.
func (c *comparison) comparePorts(before []opening, is opening, path string) {
	var had []port
	for _, was := range before {
		if was.serves() {
			had = append(had, was.ports...)
		}
	}
	for _, has := range is.ports {
		switch {
		case len(had) == 0 || !is.serves():
		case has.protocol == plain && !slices.ContainsFunc(had, func(was port) bool { return was.protocol == plain }):
			if has.doubted {
				c.say(MayWiden, PlainHTTP, is.claim, path, "may now be served over plain HTTP")
			} else {
				c.say(Widens, PlainHTTP, is.claim, path, "is now served over plain HTTP")
			}
		case has.number != source.DefaultPorts["https"] && !slices.ContainsFunc(had, func(was port) bool { return was.number == has.number }):
			c.say(effectOf(is.Exposure), Moved, is.claim, path, "is now served on the port %d, and %s", has.number, describe(is.Verdict))
		}
	}
}
