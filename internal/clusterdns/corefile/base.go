package corefile

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// CustomKey is Portico's key in the ConfigMap coredns-custom.
const CustomKey = "portico.server"

// Base is the Corefile that Portico's blocks join. They listen where it does.
type Base struct {
	port   uint16
	routes routes
	binds  []directive
}

// BaseOf reads the main Corefile, leaving out what Portico added to it. A file with a fault of syntax is a base
// that adds nothing to the defaults.
func BaseOf(text string, c Context) Base {
	text, _ = SplitRevision(text)
	if rest, err := WithoutZones(text); err == nil {
		text = rest
	}
	parsed, _ := parse(text, c)
	base := Base{port: c.DNSPort()}
	served := slices.DeleteFunc(parsed.served, func(s servedZone) bool {
		return s.scheme != plainDNS || s.port != base.port || path.Base(s.key.file) == CustomKey
	})
	base.routes = routesOf(served)
	if len(served) > 0 {
		// CoreDNS has one socket for each bound address, and a block gets only the queries to its own.
		base.binds = widest(served).block.all("bind")
	}
	return base
}

func widest(served []servedZone) servedZone {
	return slices.MinFunc(served, func(a, b servedZone) int { return len(a.zone) - len(b.zone) })
}

// directivesFor returns the uses of a plugin in the block of the base that gets a zone's names.
func (b Base) directivesFor(zone, plugin string) []directive {
	if s, found := b.routes.find(endpoint{plainDNS, zone + ".", b.port}, unfiltered); found {
		return s.block.all(plugin)
	}
	return nil
}

// block writes a server block around the lines of its plugins.
func (b Base) block(zone string, lines []string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s:%d {\n", zone, b.port)
	for _, line := range append(sourceOf(b.binds), lines...) {
		text.WriteString(indent + line + "\n")
	}
	return text.String() + "}\n"
}

const indent = "    "

// sourceOf writes directives out again, line by line.
func sourceOf(directives []directive) []string {
	var lines []string
	for _, d := range directives {
		lines = append(lines, d.name.source())
		depth := 0
		for _, w := range slices.Concat(d.args, d.body) {
			if w.startsLine {
				lines = append(lines, strings.Repeat(indent, depth+min(0, w.nesting()))+w.source())
			} else {
				lines[len(lines)-1] += " " + w.source()
			}
			depth += w.nesting()
		}
	}
	return lines
}
