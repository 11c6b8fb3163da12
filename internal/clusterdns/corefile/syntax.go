package corefile

import (
	_ "embed"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/miekg/dns"
)

//go:embed plugins.txt
var pluginsTable string

// form is one line of plugins.txt, which says what its marks mean.
type form struct {
	span
	// usage is the pattern as a message shows it.
	usage string
	marks map[string]string
	terms []string
	// pattern matches what takes makes of the arguments.
	pattern *regexp.Regexp
}

type forms []*form

// syntax is what one plugin takes.
type syntax struct {
	uses    forms
	options map[string]forms
}

// anyOption names the form of the lines that start with no option's name.
const anyOption = "WORD"

var (
	term = regexp.MustCompile(`[^\s()|?*+]+`)
	// phrases are the parts that several patterns of rewrite share.
	phrases = strings.NewReplacer(
		"MATCH", "((~exact|~prefix|~suffix|~substring)? WORD|~regex REGEXP)",
		"ANSWER", "answer (auto|(name|value) REGEXP WORD) (answer? (auto|(name|value) REGEXP WORD))*",
		"EDNS0", "(~local (~set|~append|~replace) CODE WORD|~nsid (~set|~append|~replace)|~subnet (~set|~append|~replace) 0..32 0..128)")
)

var plugins = sync.OnceValue(func() map[string]*syntax {
	all := map[string]*syntax{}
	var last *syntax
	for line := range strings.Lines(pluginsTable) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		f := newForm(fields[1:])
		for name := range strings.SplitSeq(fields[0], "|") {
			if line[0] == ' ' {
				last.options[name] = append(last.options[name], f)
				continue
			}
			if all[name] == nil {
				all[name] = &syntax{options: map[string]forms{}}
			}
			last = all[name]
			last.uses = append(last.uses, f)
		}
	}
	return all
})

func newForm(fields []string) *form {
	f := &form{marks: map[string]string{}}
	var pattern string
	for _, field := range fields {
		mark, isMark := strings.CutPrefix(field, "@")
		if since, until, isSpan := strings.Cut(mark, "-"); !isMark {
			pattern += " " + field
		} else if isSpan {
			f.span = span{ParseVersion(since), ParseVersion(until)}
		} else {
			name, value, _ := strings.Cut(mark, "=")
			f.marks[name] = value
		}
	}
	pattern = phrases.Replace(pattern)
	f.usage = strings.ReplaceAll(pattern, "~", "")
	pattern = term.ReplaceAllStringFunc(pattern, func(text string) string {
		if !slices.Contains(f.terms, text) {
			f.terms = append(f.terms, text)
		}
		return fmt.Sprintf("(?:<[^>]*%c[^>]*>)", 'a'+slices.Index(f.terms, text))
	})
	f.pattern = regexp.MustCompile("^" + strings.ReplaceAll(pattern, " ", "") + "$")
	return f
}

// takes writes each argument as the letters of the terms that it fits, so that a regular expression can do the rest.
func (f *form) takes(args []word) bool {
	var text []byte
	for _, w := range args {
		text = append(text, '<')
		for i, t := range f.terms {
			if fits(w.text, t) {
				text = append(text, byte('a'+i))
			}
		}
		text = append(text, '>')
	}
	return f.pattern.Match(text)
}

// width is the number of arguments of a form that is marked rest.
func (f *form) width() int { return len(strings.Fields(f.usage)) }

func (all forms) in(v Version) forms {
	return slices.DeleteFunc(slices.Clone(all), func(f *form) bool { return !f.has(v) })
}

func (all forms) marked(mark string) bool {
	return slices.ContainsFunc(all, func(f *form) bool {
		_, has := f.marks[mark]
		return has
	})
}

func (all forms) taking(args []word) *form {
	if i := slices.IndexFunc(all, func(f *form) bool { return f.takes(args) }); i >= 0 {
		return all[i]
	}
	return nil
}

func (s *syntax) option(name string) forms {
	return slices.Concat(s.options[name], s.options["~"+strings.ToLower(name)])
}

func fits(text, term string) bool {
	if rest, anyCase := strings.CutPrefix(term, "~"); anyCase {
		return fits(strings.ToLower(text), rest) || fits(strings.ToUpper(text), rest)
	}
	if isOfType, found := types[term]; found {
		return isOfType(text)
	}
	least, most, isRange := strings.Cut(term, "..")
	if !isRange {
		return text == term
	}
	read := func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	if strings.HasSuffix(least, "s") {
		read = func(text string) (int64, error) {
			d, err := time.ParseDuration(text)
			return int64(d), err
		}
	}
	low, _ := read(least) // The table is well formed.
	high, err := read(most)
	if err != nil {
		high = math.MaxInt64
	}
	value, err := read(text)
	return err == nil && low <= value && value <= high
}

func valid[T any](_ T, err error) bool { return err == nil }

func anything(string) bool { return true }

func isIP(text string) bool { return net.ParseIP(text) != nil }

// isNumeric reports whether the text can be nothing but an address, if it is anything.
func isNumeric(text string) bool { return strings.Trim(text, "0123456789.:,") == "" }

func among[T any](names map[string]T) func(string) bool {
	return func(text string) bool {
		_, found := names[text]
		return found
	}
}

var (
	ttlRange = regexp.MustCompile(`^(\d+-\d*|-\d+)$`)
	percent  = regexp.MustCompile(`^([1-8]\d|90)%$`)
)

// maxPattern is CoreDNS's own limit on a regular expression.
const maxPattern = 10_000

var types = map[string]func(string) bool{
	// CoreDNS passes over a zone that is none, and whether a file is there is not a matter of syntax.
	"WORD": anything, "ZONE": anything, "FILE": anything,
	"TYPE": among(dns.StringToType), "CLASS": among(dns.StringToClass), "RCODE": among(dns.StringToRcode),
	"IP": isIP, "MIN-MAX": ttlRange.MatchString, "PERCENT": percent.MatchString,

	"STAR":      func(text string) bool { return text == "*" },
	"FAILURE":   func(text string) bool { return dns.StringToRcode[text] != dns.RcodeSuccess },
	"NUMBER":    func(text string) bool { return valid(strconv.Atoi(text)) },
	"NAME":      func(text string) bool { return !valid(strconv.Atoi(text)) },
	"CODE":      func(text string) bool { return valid(strconv.ParseUint(text, 0, 16)) },
	"RATE":      func(text string) bool { return valid(strconv.ParseFloat(text, 32)) && text[0] != '-' },
	"DURATION":  func(text string) bool { return valid(time.ParseDuration(text)) },
	"INTERFACE": func(text string) bool { return !isNumeric(text) && !strings.ContainsAny(text, "/:") },
	"REGEXP":    func(text string) bool { return compiled(text) != nil },
	"CIDR": func(text string) bool {
		_, _, err := net.ParseCIDR(text)
		return err == nil
	},
	"ADDRESS": func(text string) bool {
		_, _, isAddress := parseUpstream(text)
		return isAddress
	},
	"HOST:PORT": func(text string) bool {
		_, _, err := net.SplitHostPort(text)
		return err == nil
	},
	"TEMPLATE": func(text string) bool {
		return valid(template.New("").Funcs(template.FuncMap{"parseInt": strconv.ParseUint}).Parse(text))
	},
}

// compiled returns nil for a pattern that CoreDNS refuses.
func compiled(pattern string) *regexp.Regexp {
	if len(pattern) > maxPattern {
		return nil
	}
	expression, _ := regexp.Compile(pattern) // It is nil with the error.
	return expression
}
