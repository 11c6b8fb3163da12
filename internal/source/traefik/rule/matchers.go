package rule

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// matcher is one call in a rule.
type matcher struct {
	name    string
	subject Subject
	values  []string
	holds   func(*Request) bool

	// hosts are the names and wildcards of Host or HostSNI, in lower case. clients are the ranges of ClientIP.
	hosts   []string
	clients []netip.Prefix
	// paths are those of a matcher of the Path.
	paths []PathMatch
}

type definition struct {
	subject     Subject
	least, most int
	compile     func(*matcher) error
}

const many = math.MaxInt

var matchers = map[Syntax]map[string]definition{
	{}: {
		"Host":         {Host, 1, 1, host(nil, true)},
		"HostRegexp":   {Host, 1, 1, hostRegexp},
		"Path":         {Path, 1, 1, path},
		"PathPrefix":   {Path, 1, 1, pathPrefix},
		"PathRegexp":   {Path, 1, 1, pathRegexp},
		"Method":       {Method, 1, 1, method},
		"Header":       {Header, 2, 2, header(equals)},
		"HeaderRegexp": {Header, 2, 2, header(search)},
		"Query":        {Query, 1, 2, query(equals)},
		"QueryRegexp":  {Query, 1, 2, query(search)},
		"ClientIP":     {Client, 1, 1, clientIP},
	},
	{V2: true}: {
		"Host":          {Host, 1, many, host(nil, false)},
		"HostHeader":    {Host, 1, many, host(nil, false)},
		"HostRegexp":    {Host, 1, many, hostTemplates},
		"Path":          {Path, 1, many, pathTemplates(false)},
		"PathPrefix":    {Path, 1, many, pathTemplates(true)},
		"Method":        {Method, 1, many, method},
		"Headers":       {Header, 2, many, header(equals)},
		"HeadersRegexp": {Header, 2, many, header(search)},
		"Query":         {Query, 1, many, queryTemplates},
		"ClientIP":      {Client, 1, many, clientIP},
	},
	{TCP: true}: {
		"HostSNI":       {Host, 1, 1, host(regexp.MustCompile(`^(\*|(\*\.)?[\w.:-]+)$`), true)},
		"HostSNIRegexp": {Host, 1, 1, sniRegexp},
		"ALPN":          {ALPN, 1, 1, alpn},
		"ClientIP":      {Client, 1, 1, clientIP},
	},
	{TCP: true, V2: true}: {
		"HostSNI":       {Host, 1, many, host(regexp.MustCompile(`^(\*|[\w.:-]+)$`), false)},
		"HostSNIRegexp": {Host, 1, many, sniTemplates},
		"ALPN":          {ALPN, 1, many, alpn},
		"ClientIP":      {Client, 1, many, clientIP},
	},
}

// test is what a value of a matcher becomes.
type test = func(string) bool

func equals(wanted string) (test, error) {
	return func(value string) bool { return value == wanted }, nil
}

// search compiles at the first use, which the operator never makes: a few bytes such as a{1000} become a large program.
func search(expression string) (test, error) {
	_, err := syntax.Parse(expression, syntax.Perl)
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(value string) bool { return err == nil && compiled().MatchString(value) }, err
}

func checkASCII(values []string) error {
	if strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
		return errors.New("it takes only ASCII; write the name in punycode")
	}
	return nil
}

// host makes Host, or HostSNI if it is given what a server name looks like.
func host(serverName *regexp.Regexp, wildcards bool) func(*matcher) error {
	return func(m *matcher) error {
		m.hosts = []string{}
		for _, value := range m.values {
			if serverName != nil && !serverName.MatchString(value) {
				return fmt.Errorf("%.80q is no host name", value)
			}
			if wildcards || serverName != nil || !strings.HasPrefix(value, "*") { // No request is for a host with a star.
				m.hosts = append(m.hosts, strings.TrimSuffix(strings.ToLower(value), "."))
			}
		}
		m.holds = func(r *Request) bool {
			name := strings.TrimSuffix(r.Host, ".")
			_, parent, _ := strings.Cut(name, ".")
			return slices.Contains(m.hosts, name) || slices.Contains(m.hosts, "*."+parent)
		}
		return checkASCII(m.values)
	}
}

// hostRegexp also tries the empty name, which stands for the end of a chain of aliases that Traefik has not followed.
func hostRegexp(m *matcher) error {
	found, err := search(m.values[0])
	m.holds = func(r *Request) bool { return found(r.Host) || found("") }
	return errors.Join(err, checkASCII(m.values))
}

func sniRegexp(m *matcher) error {
	found, err := search(m.values[0])
	m.holds = func(r *Request) bool { return found(r.Host) }
	return errors.Join(err, checkASCII(m.values))
}

func checkSlash(path string) error {
	if !strings.HasPrefix(path, "/") {
		return fmt.Errorf("%.80q must start with a slash", path)
	}
	return nil
}

func path(m *matcher) error {
	m.paths, m.holds = []PathMatch{{Exact, m.values[0]}}, func(r *Request) bool { return r.Path == m.values[0] }
	return checkSlash(m.values[0])
}

func pathPrefix(m *matcher) error {
	m.paths, m.holds = []PathMatch{{Prefix, m.values[0]}}, func(r *Request) bool { return strings.HasPrefix(r.Path, m.values[0]) }
	return checkSlash(m.values[0])
}

func pathRegexp(m *matcher) error {
	found, err := search(m.values[0])
	m.paths, m.holds = []PathMatch{{Pattern, m.values[0]}}, func(r *Request) bool { return found(r.Path) }
	return err
}

func method(m *matcher) error {
	m.holds = func(r *Request) bool {
		return slices.ContainsFunc(m.values, func(value string) bool { return strings.ToUpper(value) == r.Method })
	}
	return nil
}

var errOdd = errors.New("it needs a value for each name")

// header takes pairs of a name and a value, of which all must be there. Of two with one name the last counts.
func header(compile func(string) (test, error)) func(*matcher) error {
	return func(m *matcher) (err error) {
		if len(m.values)%2 != 0 {
			return errOdd
		}
		tests := map[string]test{}
		for pair := range slices.Chunk(m.values, 2) {
			if tests[pair[0]], err = compile(pair[1]); err != nil {
				return err
			}
		}
		m.holds = func(r *Request) bool {
			for name, wanted := range tests {
				if !slices.ContainsFunc(r.Header[http.CanonicalHeaderKey(name)], wanted) {
					return false
				}
			}
			return true
		}
		return nil
	}
}

// query asks for an empty value if it is given only a name.
func query(compile func(string) (test, error)) func(*matcher) error {
	return func(m *matcher) error {
		wanted, err := equals("")
		if len(m.values) == 2 {
			wanted, err = compile(m.values[1])
		}
		m.holds = func(r *Request) bool { return slices.ContainsFunc(r.Query[m.values[0]], wanted) }
		return err
	}
}

func clientIP(m *matcher) (err error) {
	m.clients, err = ParseRanges(m.values)
	m.holds = func(r *Request) bool { return traffic.Within(r.Client.Unmap(), m.clients) }
	return err
}

// ParseRanges reads addresses and networks as Traefik does, which allows nothing around them.
func ParseRanges(values []string) (all []netip.Prefix, err error) {
	for _, value := range values {
		ranges, valid := traffic.ParseRanges(value)
		if !valid || len(ranges) != 1 || strings.ContainsAny(value, ", \t\r\n") {
			return nil, fmt.Errorf("%.80q is neither an address nor a network", value)
		}
		if first := ranges[0].Addr(); first.Is4In6() {
			ranges[0] = netip.PrefixFrom(first.Unmap(), ranges[0].Bits()-96)
		}
		all = append(all, ranges[0])
	}
	return all, nil
}

func alpn(m *matcher) error {
	m.holds = func(r *Request) bool {
		return slices.ContainsFunc(r.ALPN, func(offered string) bool { return slices.Contains(m.values, offered) })
	}
	if slices.Contains(m.values, "acme-tls/1") {
		return errors.New("Traefik keeps acme-tls/1 for itself") //nolint:staticcheck // A name.
	}
	return nil
}
