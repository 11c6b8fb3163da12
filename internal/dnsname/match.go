package dnsname

import (
	"iter"
	"strings"
)

// AnyHost is the host of a rule or a listener that names none. It matches every name.
const AnyHost = ""

// CoversDeeply reports whether host matches name, where a wildcard stands for any number of labels, as in DNS and the Gateway API.
func CoversDeeply(host, name string) bool {
	return host == AnyHost || host == name || (IsWildcard(host) && strings.HasSuffix(name, host[1:]))
}

// CoversOneLabel reports whether host matches name, where a wildcard stands for exactly one label, as in an Ingress.
func CoversOneLabel(host, name string) bool {
	return host == AnyHost || host == name || host == WildcardFor(name)
}

// WildcardFor returns a name with * in place of its first label.
func WildcardFor(name string) string { return "*." + Parent(name) }

// Example returns a name that a host covers, and that no rule for another host is likely to name.
func Example(host string) string {
	switch {
	case host == AnyHost:
		return "other-host.invalid"
	case IsWildcard(host):
		return "any-name" + host[1:]
	}
	return host
}

// Covering yields every host that CoversDeeply a name: the name, the wildcards above it from the nearest, and AnyHost.
func Covering(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if name != AnyHost && !yield(name) {
			return
		}
		for rest := name; Parent(rest) != ""; rest = Parent(rest) {
			if wildcard := WildcardFor(rest); wildcard != name && !yield(wildcard) {
				return
			}
		}
		yield(AnyHost)
	}
}

// Intersect returns the narrower of two hosts, if one CoversDeeply the other.
func Intersect(a, b string) (host string, overlap bool) {
	switch {
	case CoversDeeply(a, b):
		return b, true
	case CoversDeeply(b, a):
		return a, true
	}
	return "", false
}
