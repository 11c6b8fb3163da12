package rule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// expand turns a template of the v2 syntax, such as /users/{id:[0-9]+}, into a regular expression. A bare {name} matches fallback.
func expand(template, fallback string) (string, error) {
	var expression strings.Builder
	depth, from := 0, 0
	for i, char := range template {
		switch char {
		case '{':
			if depth++; depth == 1 {
				expression.WriteString(regexp.QuoteMeta(template[from:i]))
				from = i + 1
			}
		case '}':
			if depth--; depth == 0 {
				name, pattern, has := strings.Cut(template[from:i], ":")
				if !has {
					pattern = fallback
				}
				if name == "" || pattern == "" {
					return "", fmt.Errorf("%.80q has braces without a name or a pattern", template)
				}
				expression.WriteString("(" + pattern + ")")
				from = i + 1
			}
		}
		if depth < 0 {
			break
		}
	}
	if depth != 0 {
		return "", fmt.Errorf("the braces of %.80q are not in pairs", template)
	}
	return expression.String() + regexp.QuoteMeta(template[from:]), nil
}

// anyTemplate returns a test that one of the templates must pass. frame has a %s for each expression.
func anyTemplate(templates []string, frame, fallback string) (test, error) {
	var tests []test
	for _, template := range templates {
		expression, err := expand(template, fallback)
		found, invalid := search(fmt.Sprintf(frame, expression))
		if err = errors.Join(err, invalid); err != nil {
			return nil, err
		}
		tests = append(tests, found)
	}
	return func(value string) bool {
		return slices.ContainsFunc(tests, func(found test) bool { return found(value) })
	}, nil
}

func sniTemplates(m *matcher) error {
	found, err := anyTemplate(m.values, "(?i)^%s$", "[^.]+")
	m.holds = func(r *Request) bool { return found(r.Host) }
	return err
}

func hostTemplates(m *matcher) error { return errors.Join(sniTemplates(m), checkASCII(m.values)) }

func pathTemplates(prefix bool) func(*matcher) error {
	frame, plain := "^%s$", Exact
	if prefix {
		frame, plain = "^%s", Prefix
	}
	return func(m *matcher) error {
		for _, value := range m.values {
			if err := checkSlash(value); err != nil {
				return err
			}
			shown := PathMatch{plain, value}
			if strings.Contains(value, "{") {
				shown.Kind = Pattern
			}
			m.paths = append(m.paths, shown)
		}
		found, err := anyTemplate(m.values, frame, "[^/]+")
		m.holds = func(r *Request) bool { return found(r.Path) }
		return err
	}
}

// queryTemplates takes name=template, of which all must match the first parameter of that name. An empty template matches any.
func queryTemplates(m *matcher) error {
	var parts []string
	for _, value := range m.values {
		parts = append(parts, strings.SplitN(value, "=", 2)...)
	}
	if len(parts)%2 != 0 {
		return errOdd
	}
	var tests []func(*Request) bool
	for pair := range slices.Chunk(parts, 2) {
		name, template := pair[0], pair[1]
		if template == "" {
			template = "{any}"
		}
		found, err := anyTemplate([]string{template}, "^%s$", ".*")
		if err != nil {
			return err
		}
		tests = append(tests, func(r *Request) bool { return r.Query.Has(name) && found(r.Query.Get(name)) })
	}
	m.holds = func(r *Request) bool {
		return !slices.ContainsFunc(tests, func(holds func(*Request) bool) bool { return !holds(r) })
	}
	return nil
}
