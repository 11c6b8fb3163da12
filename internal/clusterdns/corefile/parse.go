package corefile

import (
	"fmt"
	"slices"
	"strings"
)

// config is a Corefile with its imports written out.
type config struct {
	blocks []*block
	// served holds the zones of all blocks, in the file's order.
	served []servedZone
	// partial is set when an import or a variable hides part of the file, so that nothing can be called missing.
	partial bool
	// endsOpen is set when the last server block has no braces, and so takes in whatever follows.
	endsOpen bool
	// serverImports are the patterns that are imported outside any block.
	serverImports []string
	findings      []Finding
}

// block is a server block.
type block struct {
	keys       []word
	directives []directive
	// stanzas holds the uses of each plugin, as the plugin reads them.
	stanzas map[string][]stanza
	// zones and chain keep what zonesOr and handlers have worked out.
	zones []string
	chain []*handler
}

// directive is one use of a plugin.
type directive struct {
	name word
	args []word
	// body is what follows the arguments, braces included.
	body []word
	// partial is set when an import hides part of the body.
	partial bool
}

func (b *block) all(plugin string) []directive {
	var found []directive
	for _, d := range b.directives {
		if d.name.text == plugin {
			found = append(found, d)
		}
	}
	return found
}

func (c *config) all(plugin string) []directive {
	var found []directive
	for _, b := range c.blocks {
		if len(b.keys) > 0 { // CoreDNS drops a block that names no zone.
			found = append(found, b.all(plugin)...)
		}
	}
	return found
}

// option returns the arguments of every line of the body that starts with name.
func (d directive) option(name string) (args []word) {
	within := false
	for i, w := range d.body {
		switch {
		case i > 0 && (w.startsLine || d.body[i-1].opens()):
			within = w.text == name
		case within && !w.opens() && !w.closes():
			args = append(args, w)
		}
	}
	return args
}

// parser follows the grammar of CoreDNS's parser, but takes imports and variables from the Context.
type parser struct {
	config
	context Context
	// pending holds what is left of the file, and then of each import that is being read.
	pending  [][]word
	snippets map[string][]word
	lexed    map[string][]word
	words    int
	imports  int
	// unresolved counts the imports whose text is not known.
	unresolved int
	// last is the word that was taken last, but for imports. CoreDNS lets any } end the last server block.
	last word
}

// parse returns the fault that stopped it, if any, and then a config of which nothing is known.
func parse(text string, c Context) (*config, *Finding) {
	p := &parser{context: c, snippets: map[string][]word{}, lexed: map[string][]word{}}
	words, fault := lex("", text, c)
	p.pending, p.words = [][]word{words}, len(words)
	for fault == nil && p.more() {
		fault = p.server()
	}
	if fault == nil {
		fault = p.findServedZones(c.defaultPort(), c.Version)
	}
	if fault != nil {
		return &config{partial: true}, fault
	}
	p.findings = append(p.findings, checkPlugins(&p.config, c.Version)...)
	return &p.config, nil
}

func (p *parser) more() bool {
	for len(p.pending) > 0 && len(p.pending[len(p.pending)-1]) == 0 {
		p.pending = p.pending[:len(p.pending)-1]
	}
	return len(p.pending) > 0
}

// peek and take need more to have been true.
func (p *parser) peek() word { return p.pending[len(p.pending)-1][0] }

func (p *parser) take() word {
	w, top := p.peek(), len(p.pending)-1
	p.pending[top] = p.pending[top][1:]
	p.last = w
	return w
}

func (p *parser) moreOnLine() bool {
	rest := p.pending[len(p.pending)-1]
	return len(rest) > 0 && !rest[0].startsLine
}

func (p *parser) server() *Finding {
	keys, fault := p.keys()
	if fault != nil || len(keys) == 0 && !p.more() {
		return fault
	}
	braced := p.more() && p.peek().opens()
	if braced {
		p.take()
	}
	if len(keys) == 1 && strings.HasPrefix(keys[0].text, "(") && strings.HasSuffix(keys[0].text, ")") {
		if !braced {
			return keys[0].fault(Syntax, fmt.Sprintf("the snippet %s has no block", keys[0].quoted()), "put { after its name")
		}
		return p.snippet(keys[0])
	}
	b := &block{keys: keys}
	p.blocks = append(p.blocks, b)
	for p.more() {
		before := p.last
		w := p.take()
		switch {
		case w.closes():
			return nil
		case w.opens():
			return w.fault(Syntax, "this { follows no zone and no plugin", "remove it with its }")
		case w.written == "import":
			_, fault = p.include(w)
			p.last = before
		default:
			fault = p.directive(b, w)
		}
		if fault != nil {
			return fault
		}
	}
	if braced && !p.last.closes() {
		return p.last.fault(UnbalancedBraces, "the last server block is never closed", "add the } that is missing")
	}
	p.endsOpen = true
	return nil
}

// keys reads the zones before a block. They end at a brace, or with a line that does not end in a comma.
func (p *parser) keys() ([]word, *Finding) {
	var keys []word
	started, comma := false, false
	for p.more() && !p.peek().opens() && (!started || comma || !p.peek().startsLine) {
		w := p.take()
		switch {
		case w.closes() && !p.context.lenient:
			return nil, w.fault(UnbalancedBraces, "this } closes nothing", "remove it")
		case w.text == "import" && w.startsLine:
			pattern, fault := p.include(w)
			if fault != nil {
				return nil, fault
			}
			p.serverImports = append(p.serverImports, pattern)
		case w.text != "" || w.unsure:
			w.text, comma = strings.CutSuffix(w.text, ",")
			keys, started = append(keys, w), true
		default: // An empty word is no zone, but its line still starts a block.
			started = true
		}
	}
	if comma {
		return nil, keys[len(keys)-1].fault(Syntax, "no zone follows the comma", "remove it")
	}
	return keys, nil
}

func (p *parser) snippet(key word) *Finding {
	name := key.text[1 : len(key.text)-1]
	if _, defined := p.snippets[name]; defined {
		return key.fault(Syntax, fmt.Sprintf("the snippet %s is defined twice", key.quoted()), "rename one")
	}
	var words []word
	for depth := 1; p.more(); {
		w := p.take()
		if depth += w.nesting(); depth == 0 {
			break
		}
		w.startsLine = w.startsLine || len(words) == 0
		words = append(words, w)
	}
	for i, w := range words[:max(0, len(words)-1)] {
		if w.written == "import" && w.startsLine && words[i+1].text == name {
			return w.fault(Syntax, fmt.Sprintf("the snippet %s imports itself", key.quoted()), "remove this line")
		}
	}
	p.snippets[name] = words
	return nil
}

func (w word) nesting() int {
	switch {
	case w.opens():
		return 1
	case w.closes():
		return -1
	}
	return 0
}

func (p *parser) directive(b *block, name word) *Finding {
	var words []word
	depth, unresolved := 0, p.unresolved
	for p.more() && (depth > 0 || p.peek().opens() || !p.peek().startsLine) {
		w := p.take()
		if depth == 0 && w.opens() && w.startsLine && !p.context.lenient {
			return w.fault(Syntax, "a plugin does not see a { on a later line", "put it after the plugin's arguments")
		}
		if depth += w.nesting(); depth < 0 {
			return w.fault(Syntax, "the } of a server block shares its line with a plugin", "put it on a line of its own")
		}
		if w.written != "import" || !w.startsLine {
			words = append(words, w)
		} else if _, fault := p.include(w); fault != nil {
			return fault
		}
	}
	if depth > 0 {
		return name.fault(UnbalancedBraces, "this plugin's block is never closed", "add the } that is missing")
	}
	name.startsLine = true
	body := slices.IndexFunc(words, word.opens)
	if body < 0 {
		body = len(words)
	}
	b.directives = append(b.directives, directive{name: name, args: words[:body], body: words[body:], partial: p.unresolved > unresolved})
	return nil
}
