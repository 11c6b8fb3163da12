package istio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

var (
	errSource = errors.New("it depends on the labels or the namespace of the gateway's pods")
	errClaim  = errors.New("it depends on a claim in the client's token")
)

// match is one of any section.
type match struct {
	URI            stringMatch            `json:"uri"`
	IgnoreURICase  bool                   `json:"ignoreUriCase"`
	Scheme         stringMatch            `json:"scheme"`
	Method         stringMatch            `json:"method"`
	Authority      stringMatch            `json:"authority"`
	Headers        map[string]stringMatch `json:"headers"`
	WithoutHeaders map[string]stringMatch `json:"withoutHeaders"`
	QueryParams    map[string]stringMatch `json:"queryParams"`
	SNIHosts       []string               `json:"sniHosts"`

	Port            int32             `json:"port"`
	Gateways        []string          `json:"gateways"`
	SourceLabels    map[string]string `json:"sourceLabels"`
	SourceNamespace string            `json:"sourceNamespace"`
}

// stringMatch sets one field, or none to ask only that there is a value.
type stringMatch struct {
	Exact  string `json:"exact"`
	Prefix string `json:"prefix"`
	Regex  string `json:"regex"`
}

func (s stringMatch) asksPresence() bool { return s == stringMatch{} || s.Regex == "*" }

// takes reads a regular expression as Envoy does: as RE2, for the whole text.
func (s stringMatch) takes(text string) (may bool, doubt error) {
	switch {
	case s.asksPresence():
		return true, nil
	case s.Regex != "":
		pattern, err := regexp.Compile("^(?:" + s.Regex + ")$")
		return err != nil || pattern.MatchString(text), err
	case s.Exact != "":
		return text == s.Exact, nil
	}
	return strings.HasPrefix(text, s.Prefix), nil
}

// singles returns the tests that are set of the parts that a request has once.
func (m match) singles() map[string]stringMatch {
	all := map[string]stringMatch{"path": m.URI, "scheme": m.Scheme, "method": m.Method, "authority": m.Authority}
	maps.DeleteFunc(all, func(_ string, test stringMatch) bool { return test == stringMatch{} })
	return all
}

func (m match) takesAll() bool {
	anyPath := m.URI == stringMatch{} || m.URI.Prefix == "/" || m.URI.Regex == ".*"
	return anyPath && cmp.Or(m.Scheme, m.Method, m.Authority) == stringMatch{} && len(m.Headers)+len(m.WithoutHeaders)+len(m.QueryParams) == 0
}

func (m match) rule(in section) source.Rule {
	if in != httpSection {
		rule := source.Rule{Type: source.Connection}
		if len(m.SNIHosts) > 0 {
			rule.Conditions = []source.Condition{{Words: "the server name " + strings.Join(m.SNIHosts, " or "), Holds: m.takesServerName}}
		}
		return rule
	}
	rule := source.Rule{Type: source.Prefix, Path: "/", Conditions: m.conditions()}
	if path := cmp.Or(m.URI.Exact, m.URI.Prefix, m.URI.Regex); path != "" && m.URI.Prefix != "/" {
		rule.Type, rule.Path, rule.Alternatives = source.Expression, path, []string{path}
		if m.URI.Prefix != "" {
			rule.Path += "*" // A prefix may end inside a word.
		}
		rule.Conditions = append(rule.Conditions, source.Condition{Values: fmt.Sprint(m.IgnoreURICase), Holds: m.takesPath})
	}
	return rule
}

func (m match) takesServerName(r source.Request) (bool, error) {
	return slices.ContainsFunc(m.SNIHosts, func(host string) bool { return dnsname.CoversDeeply(canonical(host), r.Host) }), nil
}

func (m match) takesPath(r source.Request) (bool, error) {
	if m.IgnoreURICase && m.URI.Regex == "" {
		return stringMatch{Exact: strings.ToLower(m.URI.Exact), Prefix: strings.ToLower(m.URI.Prefix)}.takes(strings.ToLower(r.Path))
	}
	return m.URI.takes(r.Path)
}

func (m match) conditions() (all []source.Condition) {
	single := func(noun string, test stringMatch, of func(source.Request) string) {
		if test != (stringMatch{}) {
			words := noun + " " + cmp.Or(test.Exact, test.Prefix, test.Regex)
			all = append(all, source.Condition{Words: words, Values: fmt.Sprint(test), Holds: func(r source.Request) (bool, error) { return test.takes(of(r)) }})
		}
	}
	single("the scheme", m.Scheme, func(r source.Request) string { return r.Scheme })
	single("the method", m.Method, func(r source.Request) string { return r.Method })
	single("the authority", m.Authority, authority)
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		all = append(all, onHeader(name, m.Headers[name], true))
	}
	for _, name := range slices.Sorted(maps.Keys(m.WithoutHeaders)) {
		all = append(all, onHeader(name, m.WithoutHeaders[name], false))
	}
	for _, name := range slices.Sorted(maps.Keys(m.QueryParams)) {
		test := m.QueryParams[name]
		all = append(all, source.Condition{Words: "the query parameter " + name, Values: fmt.Sprint(test), Holds: func(r source.Request) (bool, error) {
			may, doubt := test.takes(r.Query.Get(name))
			return may && r.Query.Has(name), doubt
		}})
	}
	if len(m.Gateways) == 0 && (len(m.SourceLabels) > 0 || m.SourceNamespace != "") {
		all = append(all, source.Doubtful("a source", errSource))
	}
	return all
}

func authority(r source.Request) string {
	if r.Port == 0 || r.Port == source.DefaultPorts[r.Scheme] {
		return r.Host
	}
	return net.JoinHostPort(r.Host, strconv.Itoa(int(r.Port)))
}

// onHeader joins the values of a repeated header, as Envoy does. For withoutHeaders, one that is missing counts as empty.
func onHeader(name string, test stringMatch, wanted bool) source.Condition {
	if strings.HasPrefix(name, "@request.auth.claims") {
		return source.Doubtful("a claim", errClaim)
	}
	words := "the header " + name
	if !wanted {
		words = "no such header as " + name
	}
	return source.Condition{Words: words, Values: fmt.Sprint(test), Holds: func(r source.Request) (bool, error) {
		values := r.Header.Values(name)
		if strings.EqualFold(name, "host") {
			values = []string{authority(r)}
		}
		if len(values) == 0 && (wanted || test.asksPresence()) {
			return !wanted, nil
		}
		fits, doubt := test.takes(strings.Join(values, ","))
		return fits == wanted || doubt != nil, doubt
	}}
}
