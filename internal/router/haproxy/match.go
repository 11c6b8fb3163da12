package haproxy

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const maxPathLength = 1024

// matchKind is how a pathMatch compares, in order of rising precedence.
type matchKind int

const (
	// fallback takes what no path of the host takes.
	fallback matchKind = iota
	// characters takes the paths that begin with the text.
	characters
	// elements takes the text, and the paths below it.
	elements
	exact
)

// pathMatch is a path as HAProxy tests it: against the request's path with its percent signs decoded.
type pathMatch struct {
	kind matchKind
	text string
}

func parsePath(path Path) (pathMatch, error) {
	text := cmp.Or(path.Text, "/")
	match := pathMatch{kind: characters}
	switch path.Type {
	case networkingv1.PathTypeExact:
		match.kind = exact
	case networkingv1.PathTypePrefix:
		match.kind = elements
	default:
		text = traffic.LiteralStart(text)
	}
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	if !strings.HasPrefix(text, "/") || strings.Contains(text, "\x00") || len(text) > maxPathLength {
		return match, fmt.Errorf("the path %.80q must begin with a slash, hold no NUL, and have at most %d bytes", path.Text, maxPathLength)
	}
	if match.kind == elements || (match.kind == characters && text == "/") {
		return pathMatch{elements, strings.TrimRight(text, "/")}, nil
	}
	match.text = text
	return match, nil
}

func (p pathMatch) takesAll() bool { return p.text == "" }

// compare is positive if p takes precedence over other for a request that both match.
func (p pathMatch) compare(other pathMatch) int {
	if p.kind == exact || other.kind == exact {
		return cmp.Compare(p.kind, other.kind)
	}
	return cmp.Or(cmp.Compare(len(p.text), len(other.text)), cmp.Compare(p.kind, other.kind))
}

// mayOverlap is false only if no request matches both.
func (p pathMatch) mayOverlap(other pathMatch) bool {
	return strings.HasPrefix(p.text, other.text) || strings.HasPrefix(other.text, p.text)
}

// acls returns tests of which one must pass. HAProxy joins the ACLs of one name with "or".
func (p pathMatch) acls(name string) []item.Row {
	test := func(method, text string) item.Row {
		return acl(name, "custom", "path,url_dec -m "+method+" "+escape(text))
	}
	switch {
	case p.takesAll():
		return []item.Row{acl(name, "custom", "always_true")}
	case p.kind == exact:
		return []item.Row{test("str", p.text)}
	case p.kind == elements:
		return []item.Row{test("str", p.text), test("beg", p.text+"/")}
	}
	return []item.Row{test("beg", p.text)}
}

// takesSubpaths reports whether the match takes paths that go on after its text, and yet not every path.
func (p pathMatch) takesSubpaths() bool { return p.kind != exact && !p.takesAll() }

// dotDotACL tests for a ".." in the path. HAProxy passes that on, and the server behind it may resolve it.
func dotDotACL(name string) item.Row {
	return acl(name, "custom", "path,url_dec -m reg /[.][.]([/;]|$)")
}

// escape makes any text one word of haproxy.cfg that stands for itself.
func escape(text string) string {
	var word strings.Builder
	for _, b := range []byte(text) {
		if ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z') || ('0' <= b && b <= '9') || strings.IndexByte("/._~-", b) >= 0 {
			word.WriteByte(b)
		} else {
			fmt.Fprintf(&word, `\x%02x`, b)
		}
	}
	return word.String()
}

var hostPattern = strings.NewReplacer(".", "[.]", "*", "[^.]+")

// hostACL tests for a host that dnsname.Parse has passed, so that only dots and a first * need care.
func hostACL(name, host, frontendType string) item.Row {
	pattern := "^" + hostPattern.Replace(host)
	switch {
	case host == "":
		return acl(name, "custom", "always_true")
	case frontendType == typeSNI:
		// Unlike a custom ACL, this expression has the package wait for the TLS hello.
		return acl(name, "ssl_sni_regex", pattern+"$")
	}
	// req.hdr would split the header at commas, and match any piece.
	return acl(name, "custom", "req.fhdr(host) -m reg -i "+pattern+"[.]?(:[0-9]+)?$")
}

func acl(name, expression, value string) item.Row {
	return item.RowOf(map[string]string{"name": name, "expression": expression, "value": value})
}
