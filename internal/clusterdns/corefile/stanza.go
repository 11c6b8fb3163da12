package corefile

import (
	"fmt"
	"slices"
	"strings"
)

// line is a plugin or an option, with its arguments.
type line struct {
	name word
	args []word
}

func (l line) text(i int) string {
	if i < len(l.args) {
		return l.args[i].text
	}
	return ""
}

// stanza is one use of a plugin, as the plugin reads it. That can differ from how it looks: to most options, a } on
// their line is an argument.
type stanza struct {
	line
	options []line
	// unread is set when a fault or an import keeps Portico from knowing what it does.
	unread bool
}

func (s stanza) isUnsure() bool {
	return s.unread || s.line.isUnsure() || slices.ContainsFunc(s.options, line.isUnsure)
}

// last returns the option's last line, which is the one that counts.
func (s stanza) last(option string) (line, bool) {
	for _, o := range slices.Backward(s.options) {
		if o.name.text == option {
			return o, true
		}
	}
	return line{}, false
}

func (s stanza) has(option string) bool {
	_, found := s.last(option)
	return found
}

// argsOf returns the arguments of all the option's lines.
func (s stanza) argsOf(option string) []word {
	var args []word
	for _, o := range s.options {
		if o.name.text == option {
			args = append(args, o.args...)
		}
	}
	return args
}

// stanzaReader moves through the words of all a plugin's uses in a server block, by the steps that CoreDNS takes.
type stanzaReader struct {
	plugin   string
	syntax   *syntax
	version  Version
	words    []word
	depth    int
	findings []Finding
}

func (r *stanzaReader) take() word {
	w := r.words[0]
	r.words = r.words[1:]
	return w
}

func (r *stanzaReader) onLine() bool { return len(r.words) > 0 && !r.words[0].startsLine }

// nextOption enters a block, or moves on in one. It reports whether the next word is an option.
func (r *stanzaReader) nextOption() bool {
	if r.onLine() && r.words[0].opens() {
		r.take()
		r.depth++
	}
	if r.depth > 0 && len(r.words) > 0 && r.words[0].closes() {
		r.take()
		r.depth--
		return false
	}
	return r.depth > 0 && len(r.words) > 0
}

func (r *stanzaReader) arguments(all forms) []word {
	var args []word
	rest := all.marked("rest")
	for r.onLine() && (rest && len(args) < all[0].width() || !rest && (!r.words[0].opens() || all.marked("bare"))) {
		args = append(args, r.take())
	}
	return args
}

func (r *stanzaReader) stanzas() []stanza {
	uses := r.syntax.uses.in(r.version)
	readsBlock := uses.marked("block")
	for _, option := range r.syntax.options {
		readsBlock = readsBlock || len(option.in(r.version)) > 0
	}
	var all []stanza
	for len(r.words) > 0 && (len(all) == 0 || !uses.marked("first")) {
		faults := len(r.findings)
		s := stanza{line: line{r.take(), r.arguments(uses)}}
		if s.name.text != r.plugin && r.plugin == "secondary" { // It alone passes over what is left of a block.
			continue
		}
		if s.name.text != r.plugin && (uses.marked("once") || uses.taking(s.args) == nil || r.plugin == "forward" && len(s.args) < 2) {
			r.refuseBlock(s.name)
			return append(all, stanza{unread: true})
		}
		for r.plugin == "rewrite" && (len(s.args) < 2 || r.depth > 0) && r.nextOption() {
			s.args = append(s.args, r.take())
		}
		r.check(s.line, r.plugin, r.syntax.uses)
		if uses.marked("bare") && len(s.args) > 0 {
			r.words = nil
		}
		for through := false; readsBlock && r.nextOption(); {
			o := r.option(through)
			s.options, through = append(s.options, o), through || o.name.text == "fallthrough"
		}
		r.checkMarks(s, uses)
		s.unread = len(r.findings) > faults
		all = append(all, s)
	}
	return all
}

func (l line) isUnsure() bool { return l.name.unsure || slices.ContainsFunc(l.args, word.isUnsure) }

func (r *stanzaReader) option(afterFallthrough bool) line {
	name := r.take()
	all := r.syntax.option(name.text)
	// The entries of hosts end at fallthrough.
	if len(all.in(r.version)) == 0 && r.syntax.options[anyOption] != nil {
		if afterFallthrough && !name.unsure {
			r.add(name.finding(InvalidOption, "after fallthrough, hosts takes no entry such as "+name.quoted(), "put fallthrough last"))
		}
		all = r.syntax.options[anyOption]
	}
	o := line{name, r.arguments(all.in(r.version))}
	if len(all) == 0 && !name.unsure {
		r.refuse(name, true, fmt.Sprintf("%s has no option %s", r.plugin, name.quoted()), "correct the name, or move the line out of this block")
	} else {
		r.check(o, fmt.Sprintf("%s's option %s", r.plugin, name.quoted()), all)
	}
	return o
}

func (r *stanzaReader) add(f Finding) { r.findings = append(r.findings, f) }

func (r *stanzaReader) check(l line, what string, all forms) {
	present := all.in(r.version)
	if l.isUnsure() || present.taking(l.args) != nil {
		return
	}
	other := all.taking(l.args)
	if len(present) == 0 && other == nil {
		other = all[0]
	} else if len(present) > 0 && other != nil {
		what += " with these arguments"
	}
	switch {
	case other == nil:
		r.refuse(l.name, false, fmt.Sprintf("%s does not take %s", what, quotedAll(l.args)), usageOf(l, present))
	case other.since > r.version.assumed():
		r.refuse(l.name, true, fmt.Sprintf("%s came with CoreDNS %s", what, other.since), "remove it, or upgrade CoreDNS first")
	default:
		r.refuse(l.name, true, fmt.Sprintf("%s was removed in CoreDNS %s", what, other.until), "remove it")
	}
}

// refuse reports what stops CoreDNS from starting. That is a warning where a release that may be the one takes it.
func (r *stanzaReader) refuse(at word, byRelease bool, message, fix string) {
	code := InvalidOption
	switch {
	case r.version == 0 && (byRelease || r.syntax.uses.marked("unread")):
		code, message = UnknownOption, fmt.Sprintf("%s, so %s, which is assumed, would not start", message, Newest)
	case byRelease && r.version.described():
		message = fmt.Sprintf("%s, so %s would not start", message, r.version)
	}
	r.add(at.finding(code, message, fix))
}

func (r *stanzaReader) refuseBlock(at word) {
	if at.opens() && len(r.syntax.options) > 0 {
		r.refuse(at, true, r.plugin+" reads no block here", "remove the block, or upgrade CoreDNS first")
	} else {
		r.refuse(at, false, fmt.Sprintf("%s does not take %s here", r.plugin, at.quoted()), "remove it, or mend the braces")
	}
}

func (r *stanzaReader) checkMarks(s stanza, uses forms) {
	if uses.marked("filled") && len(s.options) == 0 {
		r.refuse(s.name, false, r.plugin+" needs a block with options", "add one, or remove the plugin")
	}
	seen := map[string]bool{}
	for _, o := range s.options {
		for _, f := range r.syntax.option(o.name.text).in(r.version) {
			needs, excludes := f.marks["needs"], f.marks["excludes"]
			switch _, once := f.marks["once"]; {
			case seen[o.name.text] && once:
				r.refuse(o.name, false, o.name.quoted()+" may be given once", "remove one")
			case seen[o.name.text]:
			case needs != "" && !s.has(needs):
				r.refuse(o.name, false, fmt.Sprintf("%s needs %s", o.name.quoted(), needs), "add that, or remove this")
			case excludes != "" && s.has(excludes):
				r.refuse(o.name, false, fmt.Sprintf("%s does not go with %s", o.name.quoted(), excludes), "remove one")
			}
			seen[o.name.text] = true
		}
	}
}

func quotedAll(args []word) string {
	if len(args) == 0 {
		return "an empty list of arguments"
	}
	var written []string
	for _, w := range args {
		written = append(written, w.written)
	}
	return quote(strings.Join(written, " "))
}

// usageOf shows the forms that name the most of the line's words.
func usageOf(l line, all forms) string {
	var usages []string
	most := 0
	for _, f := range all {
		named := 0
		for _, t := range f.terms {
			if slices.ContainsFunc(l.args, func(w word) bool { return strings.TrimPrefix(t, "~") == w.text }) {
				named++
			}
		}
		if named > most {
			most, usages = named, nil
		}
		if named == most {
			usages = append(usages, l.name.written+f.usage)
		}
	}
	fix := "write " + strings.Join(usages[:min(3, len(usages))], ", or ")
	if slices.ContainsFunc(l.args, word.closes) {
		fix += ", with } on a line of its own"
	}
	return fix
}
