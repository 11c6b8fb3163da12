package corefile

import (
	"cmp"
	"fmt"
	"slices"
)

// otherNames holds the fix for names that old guides use.
var otherNames = map[string]string{
	"proxy":   "use forward, which replaced it",
	"metrics": "use prometheus, which is its name in a Corefile",
}

// checkPlugins finds the plugins, options and arguments that the release refuses, and gives each block its stanzas.
func checkPlugins(c *config, version Version) []Finding {
	var findings []Finding
	for _, b := range c.blocks {
		var names []string
		uses := map[string][]directive{}
		for _, d := range b.directives {
			if fault := checkName(d.name, uses[d.name.text], version); fault != nil {
				findings = append(findings, *fault)
				continue
			}
			if uses[d.name.text] == nil {
				names = append(names, d.name.text)
			}
			uses[d.name.text] = append(uses[d.name.text], d)
		}
		b.stanzas = map[string][]stanza{}
		for _, name := range names {
			// CoreDNS sets up no plugin of a block that names no zone.
			if len(b.keys) > 0 && !plugins()[name].uses.in(version).marked("unread") {
				findings = append(findings, b.read(name, uses[name], version)...)
			}
		}
	}
	return findings
}

func (b *block) read(plugin string, uses []directive, version Version) []Finding {
	r := stanzaReader{plugin: plugin, syntax: plugins()[plugin], version: version}
	partial := false
	for _, d := range uses {
		r.words, partial = append(append(append(r.words, d.name), d.args...), d.body...), partial || d.partial
	}
	b.stanzas[plugin] = r.stanzas()
	for i := range b.stanzas[plugin] {
		b.stanzas[plugin][i].unread = b.stanzas[plugin][i].unread || partial
	}
	return r.findings
}

func checkName(name word, earlier []directive, version Version) *Finding {
	const custom = ", unless your image is built with it"
	known := plugins()[name.text]
	switch {
	case name.text == "on":
		return name.fault(RunsCommand, "the plugin on runs a command inside the CoreDNS pods", "remove it")
	case name.unsure:
		return name.fault(UnknownPlugin, fmt.Sprintf("which plugin %s is depends on the environment", name.quoted()), "write its name")
	case known == nil:
		return name.fault(UnknownPlugin, fmt.Sprintf("%s is not a plugin of standard CoreDNS", name.quoted()),
			cmp.Or(otherNames[name.text], "correct the name"+custom))
	case !slices.ContainsFunc(known.uses, func(f *form) bool { return f.has(version) }):
		return name.fault(UnknownPlugin, fmt.Sprintf("%s is not a plugin of CoreDNS %s", name.quoted(), version.assumed()), "remove it"+custom)
	case len(earlier) > 0 && known.uses.in(version).marked("once"):
		return name.fault(RepeatedPlugin, fmt.Sprintf("%s may be used once in a server block, and is already at %s", name.quoted(), earlier[0].name.place),
			"merge the two, or move one into a server block of its own")
	}
	return nil
}
