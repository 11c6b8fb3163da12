package source

import (
	"cmp"
	"errors"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
)

// Request is what a rule is asked about. It has only the headers that the user gave.
type Request struct {
	// Scheme is http or https. It and Port are the listener's if the route has listeners, and may otherwise be empty.
	Scheme string
	Port   int32
	// Host is canonical.
	Host   string
	Method string
	// Path is decoded, and begins with a slash.
	Path string
	// RawPath is as it is sent.
	RawPath string
	// Forwarded says that the name leads to something else than the controller, which may end TLS or change the port.
	Forwarded bool
	Query     url.Values
	Header    textproto.MIMEHeader
}

// Condition is one thing that a rule asks of a request.
type Condition struct {
	// Words reads on from "with", as in "the header X-Env". It leaves out values, which may be tokens, and may be empty.
	Words string
	// Values stands for what Words leaves out. It is compared, and never shown.
	Values string
	// Holds reports whether a request may meet it. A doubt says why it also may not.
	Holds func(Request) (may bool, doubt error)
}

// ErrOwnPattern is the doubt about a regular expression whose dialect is not known.
var ErrOwnPattern = errors.New("each controller reads such a pattern in its own way")

// Doubtful returns a condition that any request may or may not meet.
func Doubtful(words string, doubt error) Condition {
	return Condition{Words: words, Holds: func(Request) (bool, error) { return true, doubt }}
}

// Admits reports whether a request may meet all of the rule's Conditions. A doubt says why it also may not.
func (r *Rule) Admits(request Request) (may bool, doubt error) {
	for _, condition := range r.Conditions {
		holds, unsure := condition.Holds(request)
		if !holds {
			return false, nil
		}
		doubt = cmp.Or(doubt, unsure)
	}
	return true, doubt
}

// Needs puts the rule's Conditions into words, as in "with the method POST and the header X-Env". It may be empty.
func (r *Rule) Needs() string {
	var words []string
	for _, condition := range r.Conditions {
		words = AppendNonEmpty(words, condition.Words)
	}
	if len(words) == 0 {
		return ""
	}
	return "with " + strings.Join(words, " and ")
}

// ActsLike reports whether two rules have the same guards, and lead to the same place.
func (r *Rule) ActsLike(other *Rule) bool {
	return r.LeadsLike(other) && slices.Equal(r.Unchecked, other.Unchecked) &&
		slices.EqualFunc(r.Guards, other.Guards, func(a, b Guard) bool { return a.String() == b.String() && a.InForce == b.InForce })
}

// LeadsLike reports whether two rules lead to the same place.
func (r *Rule) LeadsLike(other *Rule) bool {
	return r.Redirect == other.Redirect &&
		slices.EqualFunc(r.Backends, other.Backends, func(a, b Backend) bool { return a.Service == b.Service && a.Port == b.Port })
}

// RankIf is the part of a Rule.Rank that puts the rules with some property first.
func RankIf(has bool) int {
	if has {
		return 1
	}
	return 0
}
