package corefile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// include puts a snippet, or files of the Context, in place of an import. It returns the files' pattern.
func (p *parser) include(keyword word) (string, *Finding) {
	if !p.moreOnLine() {
		return "", keyword.fault(Syntax, "import names nothing", "give it a snippet, a file or a pattern")
	}
	target := p.take()
	if p.moreOnLine() || target.opens() || target.closes() || target.written == "" {
		return "", keyword.fault(Syntax, "import takes one snippet, file or pattern", "put each import on a line of its own")
	}
	if p.imports++; p.imports > maxImports {
		return "", keyword.fault(TooLarge, fmt.Sprintf("there are more than %d imports", maxImports), "use fewer snippets within snippets")
	}
	// An import that is being read stays in pending until the next word is asked for, so its length is the depth.
	if len(p.pending) > maxDepth {
		return "", keyword.fault(TooLarge, fmt.Sprintf("imports are nested more than %d deep", maxDepth), "look for a file or snippet that imports itself")
	}
	if words, defined := p.snippets[target.text]; defined {
		return "", p.push(keyword, words)
	}
	pattern := target.text
	if !path.IsAbs(pattern) {
		pattern = path.Join(path.Dir(cmp.Or(keyword.file, p.context.path())), pattern)
	}
	pattern = path.Clean(pattern)
	files, fault := p.resolve(target, pattern)
	if fault != nil {
		return "", fault
	}
	var words []word
	for _, file := range files {
		if _, done := p.lexed[file]; !done {
			if p.lexed[file], fault = lex(file, p.context.Files[file], p.context); fault != nil {
				return "", fault
			}
		}
		if words = append(words, p.lexed[file]...); len(words) > maxWords {
			break
		}
	}
	return pattern, p.push(keyword, words)
}

func (p *parser) push(keyword word, words []word) *Finding {
	for _, w := range words {
		p.words += 1 + len(w.text)/longWord
	}
	if p.words > maxWords {
		return tooManyWords(keyword.place)
	}
	p.pending = append(p.pending, words)
	return nil
}

func (p *parser) resolve(target word, pattern string) ([]string, *Finding) {
	_, err := path.Match(pattern, "")
	if err != nil || strings.Count(pattern, "*") > 1 || strings.Count(pattern, "?") > 1 || strings.Contains(pattern, "[") {
		return nil, target.fault(Syntax, fmt.Sprintf("CoreDNS does not take the pattern %s", target.quoted()), "use one * at most")
	}
	var files []string
	for file := range p.context.Files {
		if matches(pattern, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	isPattern := strings.ContainsAny(pattern, "*?")
	known := !target.unsure && (p.context.knowsAllOf(path.Dir(pattern)) || !isPattern && len(files) > 0)
	switch {
	case known && !isPattern && len(files) == 0:
		return nil, target.fault(MissingImport, fmt.Sprintf("%s is neither a snippet defined above nor a file that the pods have", target.quoted()),
			"correct the name, or add the file")
	case known:
		return files, nil
	}
	p.partial = true
	p.unresolved++
	// Platforms' files import patterns that often match nothing. Without the pod, there is nothing to say of them.
	if !isPattern || len(p.context.Mounts) > 0 {
		p.findings = append(p.findings, target.finding(UnresolvedImport,
			fmt.Sprintf("%s is no snippet defined above, and what it imports was not checked", target.quoted()),
			"correct the name, or put the text itself here"))
	}
	return files, nil
}

func matches(pattern, file string) bool {
	matched, _ := path.Match(pattern, file) // A malformed pattern matches nothing.
	return matched
}

// Imports reports whether the Corefile takes server blocks from the file at that path in the pod.
func Imports(text string, c Context, file string) bool {
	parsed, _ := parse(text, c.withoutFiles())
	return slices.ContainsFunc(parsed.serverImports, func(pattern string) bool { return matches(pattern, file) })
}

// ImportsCustom reports whether the Corefile takes server blocks from coredns-custom, as on k3s and AKS.
func ImportsCustom(text string) bool {
	return Imports(text, Context{}, path.Join(customFolder, CustomKey))
}
