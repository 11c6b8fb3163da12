package rule

import (
	"fmt"
	"go/token"
	"iter"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Subject is a part of a request that matchers look at. Several are joined with |.
type Subject uint8

// The values of Subject. For a TCP router, Host is the server name in the handshake.
const (
	Host Subject = 1 << iota
	Path
	Method
	Header
	Query
	Client
	ALPN
)

// Request is what a router is offered.
type Request struct {
	// Host is in lower case, and has no port. Path is as traefik.RoutingPath returns it.
	Host, Path, Method string
	Header             http.Header
	Query              url.Values
	Client             netip.Addr
	ALPN               []string
	// Open are the subjects that could be anything.
	Open Subject
}

// Answer is ordered, so that && is min and || is max.
type Answer int

// The values of Answer.
const (
	No Answer = iota
	// Perhaps says that it depends on what the request leaves open.
	Perhaps
	Yes
)

// Matches says whether the rule takes a request.
func (r *Rule) Matches(request Request) Answer { return r.root.matches(&request) }

func (n *node) matches(request *Request) Answer {
	switch {
	case n.operator == token.LAND:
		return min(n.left.matches(request), n.right.matches(request))
	case n.operator == token.LOR:
		return max(n.left.matches(request), n.right.matches(request))
	case request.Open&n.subject != 0 && !n.takesAll():
		return Perhaps
	case (n.takesAll() || n.holds(request)) != n.negated:
		return Yes
	}
	return No
}

func (m *matcher) takesAll() bool {
	return slices.Contains(m.hosts, "*") || slices.Contains(m.paths, PathMatch{Prefix, "/"})
}

// Clients returns the addresses from which the rule may take a request, whatever its Client.
func (r *Rule) Clients(request Request) []netip.Prefix { return r.root.admitted(&request) }

func (n *node) admitted(request *Request) []netip.Prefix {
	switch {
	case n.operator == token.LAND:
		left := n.left.admitted(request)
		return traffic.Subtract(left, traffic.Subtract(left, n.right.admitted(request)))
	case n.operator == token.LOR:
		left := n.left.admitted(request)
		return slices.Concat(left, traffic.Subtract(n.right.admitted(request), left))
	case n.subject == Client && n.negated:
		return traffic.Subtract(traffic.Everyone, n.clients)
	case n.subject == Client:
		return n.clients
	case n.matches(request) == No:
		return nil
	}
	return traffic.Everyone
}

// IsCatchAll reports whether the rule is HostSNI(`*`) and no more.
func (r *Rule) IsCatchAll() bool {
	return r.tcp && slices.Equal(r.root.hosts, []string{"*"}) && len(r.root.values) == 1
}

// Priority returns that of a router which sets none.
func (r *Rule) Priority() int {
	if r.IsCatchAll() {
		return -1
	}
	return len(r.text)
}

func (n *node) leaves() iter.Seq[*node] {
	var walk func(*node, func(*node) bool) bool
	walk = func(n *node, yield func(*node) bool) bool {
		if n.left == nil {
			return yield(n)
		}
		return walk(n.left, yield) && walk(n.right, yield)
	}
	return func(yield func(*node) bool) { walk(n, yield) }
}

// Subjects returns all that the rule looks at.
func (r *Rule) Subjects() (subjects Subject) {
	for leaf := range r.root.leaves() {
		subjects |= leaf.subject
	}
	return subjects
}

// Terms returns a text that is the same for rules which differ only in their order. It is empty if Hosts, Paths and Clients tell all.
func (r *Rule) Terms() string {
	for leaf := range r.root.leaves() {
		if leaf.subject != Client && (leaf.negated || len(leaf.hosts)+len(leaf.paths) == 0) {
			return strings.Join(r.root.terms(r.root.operator), " ")
		}
	}
	return ""
}

// terms returns an operator and the operands that it joins, sorted.
func (n *node) terms(operator token.Token) []string {
	switch {
	case n.left == nil && n.subject == Client:
		return []string{n.name}
	case n.left == nil:
		return []string{fmt.Sprintf("%t %s%q", n.negated, n.name, n.values)}
	case n.operator != operator:
		return []string{fmt.Sprint(n.terms(n.operator))}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string{operator.String()}, n.left.terms(operator), n.right.terms(operator)))))
}

// Names returns the values of Host and HostSNI in their order, even those under a !. Traefik treats TLS by them.
func (r *Rule) Names() (names []string) {
	for leaf := range r.root.leaves() {
		names = append(names, leaf.hosts...)
	}
	return names
}

// Hosts returns the names and wildcards that the rule asks for, sorted. It leaves out those under a !.
func (r *Rule) Hosts() (hosts []string) {
	for leaf := range r.root.leaves() {
		if !leaf.negated && !leaf.takesAll() {
			hosts = append(hosts, leaf.hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// TakesOtherHosts reports whether the rule may take a request that is for none of its Hosts.
func (r *Rule) TakesOtherHosts() bool { return r.root.takesOtherHosts() }

func (n *node) takesOtherHosts() bool {
	switch n.operator { //nolint:exhaustive // Any other is a matcher.
	case token.LAND:
		return n.left.takesOtherHosts() && n.right.takesOtherHosts()
	case token.LOR:
		return n.left.takesOtherHosts() || n.right.takesOtherHosts()
	}
	return n.hosts == nil || n.negated != n.takesAll()
}

// PathKind says how a PathMatch is compared.
type PathKind int

// The values of PathKind. A Prefix need not end at a slash.
const (
	Prefix PathKind = iota
	Exact
	Pattern
)

// PathMatch is a path as a rule has it.
type PathMatch struct {
	Kind PathKind
	Text string
}

// Paths returns paths of which a request must have one for the rule to take it. Nil stands for all.
func (r *Rule) Paths(request Request) []PathMatch {
	request.Open |= Path
	return r.root.needed(&request)
}

func (n *node) needed(request *Request) []PathMatch {
	if n.left == nil {
		if n.negated {
			return nil
		}
		return n.paths
	}
	left, right := n.left.needed(request), n.right.needed(request)
	switch {
	case n.operator == token.LAND && left == nil, n.operator == token.LOR && n.left.matches(request) == No:
		return right
	case n.operator == token.LAND, n.right.matches(request) == No:
		return left
	case left == nil || right == nil:
		return nil
	}
	return slices.Concat(left, right)
}
