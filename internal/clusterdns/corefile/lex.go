package corefile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/coredns/caddy/caddyfile"

	"github.com/portico-k8s/portico/internal/remote/redact"
)

// word is one token of a file.
type word struct {
	place
	// written is the word as the file has it. Messages quote only this, so they never show a variable's value.
	written string
	// text has variables filled in. One whose value is not known counts as unset, and makes the word unsure.
	text       string
	unsure     bool
	startsLine bool
}

func (w word) opens() bool  { return w.written == "{" }
func (w word) closes() bool { return w.written == "}" }

func (w word) quoted() string { return quote(w.written) }

// quote makes users' text fit for a message.
func quote(text string) string { return fmt.Sprintf("%.80q", redact.URLs(text)) }

// source writes the word so that the lexer reads it back.
func (w word) source() string {
	special := func(r rune) bool { return unicode.IsSpace(r) || r == '#' }
	if w.written != "" && w.written[0] != '"' && !strings.ContainsFunc(w.written, special) {
		return w.written
	}
	return `"` + strings.ReplaceAll(w.written, `"`, `\"`) + `"`
}

var variable = regexp.MustCompile(`\{\$[^}]+\}|\{%[^}]+%\}`)

func fillIn(written string, env map[string]string) (text string, unsure bool) {
	if !strings.Contains(written, "{") {
		return written, false
	}
	text = variable.ReplaceAllStringFunc(written, func(reference string) string {
		value, known := env[strings.Trim(reference, "{$%}")]
		if !known || len(value) > maxValue {
			unsure = true
			return ""
		}
		return value
	})
	// CoreDNS goes on until no reference is left, so one may be built from others.
	return text, unsure || variable.MatchString(text)
}

// lex returns the words of a file whose quotes and braces are balanced.
func lex(file, text string, c Context) ([]word, *Finding) {
	if len(text) > MaxBytes {
		return nil, place{file: file}.fault(TooLarge, "the file is larger than 1 MiB, which is all that a ConfigMap holds",
			"move long lists into files of their own")
	}
	if start := text[:min(2, len(text))]; start == "\xff\xfe" || start == "\xfe\xff" || strings.Contains(start, "\x00") {
		return nil, place{file, 1}.fault(Syntax, "the file is in UTF-16 or UTF-32, which CoreDNS cannot read", "save it as UTF-8")
	}
	if !strings.Contains(text, "\n") && strings.Contains(strings.TrimSpace(text), "\r") {
		return nil, place{file, 1}.fault(Syntax, "the lines end in CR alone, so CoreDNS reads them as one", "save the file with LF or CRLF")
	}
	// The lexer does not report an open quote, but one swallows this last word.
	const last = "end"
	tokens := caddyfile.NewDispenser(file, strings.NewReader(text+"\n"+last))
	var words []word
	for ended := 0; tokens.Next(); {
		if len(words) > maxWords {
			return nil, tooManyWords(place{file, tokens.Line()})
		}
		w := word{place: place{file, tokens.Line()}, written: tokens.Val(), startsLine: tokens.Line() > ended}
		w.text, w.unsure = fillIn(w.written, c.Env)
		ended = w.line + strings.Count(w.written, "\n")
		words = append(words, w)
	}
	if w := words[len(words)-1]; w.written != last {
		return nil, w.fault(Syntax, "a quote is never closed", `close it, or write \" for a quote within quotes`)
	}
	words = words[:len(words)-1]
	if c.lenient {
		return words, nil
	}
	return words, checkBraces(words, strings.Split(text, "\n"))
}

func tooManyWords(at place) *Finding {
	return at.fault(TooLarge, fmt.Sprintf("the file has more than %d words, counting what it imports", maxWords),
		"move long lists into files that a plugin reads")
}

// checkBraces is stricter than CoreDNS, which lets some unbalanced files pass and serves something else than was meant.
func checkBraces(words []word, lines []string) *Finding {
	indent := func(w word) int {
		line := lines[w.line-1]
		return len(line) - len(strings.TrimLeft(line, " \t"))
	}
	// Counting shows a fault only at the end of the file. The first pair that is not aligned is the likelier place.
	var open, unclosed, unopened []word
	for _, w := range words {
		switch {
		case w.opens() && len(open) == maxDepth:
			return w.fault(TooLarge, fmt.Sprintf("braces are nested more than %d deep", maxDepth), "close the blocks above")
		case w.opens():
			open = append(open, w)
		case w.closes() && len(open) > 0:
			opener := open[len(open)-1]
			open = open[:len(open)-1]
			if !w.startsLine {
				continue
			}
			if deeper := indent(w) - indent(opener); deeper < 0 {
				unclosed = append(unclosed, opener)
			} else if deeper > 0 {
				unopened = append(unopened, w)
			}
		case w.closes() && strings.TrimSpace(lines[w.line-1]) != closingLine:
			return unbalanced(words, append(unopened, w)[0], "this } closes nothing", "remove it, or add the { that is missing above")
		}
	}
	if len(open) > 0 {
		return unbalanced(words, append(unclosed, open[len(open)-1])[0], "this { is never closed", "add the } that is missing")
	}
	return nil
}

func unbalanced(words []word, at word, message, fix string) *Finding {
	for _, w := range words {
		opened, closed := strings.Count(w.written, "{"), strings.Count(w.written, "}")
		glued := at.closes() && opened > closed && strings.HasSuffix(w.written, "{") || at.opens() && closed > opened && strings.HasSuffix(w.written, "}")
		if glued && len(w.written) > 1 {
			return w.fault(UnbalancedBraces, fmt.Sprintf("the brace in %s counts as part of that word", w.quoted()),
				"put a space before {, and } on a line of its own")
		}
	}
	return at.fault(UnbalancedBraces, message, fix)
}
