package source

import (
	"strings"

	"github.com/portico-k8s/portico/internal/routing"
)

// GuardKind says what a Guard asks of a client.
type GuardKind string

// The values of GuardKind.
const (
	// AllowList and DenyList have networks as their Values.
	AllowList GuardKind = "allow-list"
	DenyList  GuardKind = "deny-list"
	// Password and ClientCertificate have the Secret with the users, or with the CA.
	Password          GuardKind = "password"
	ClientCertificate GuardKind = "client-certificate"
	// ExternalAuth has the host of the service that is asked, and never its URL, which may hold a token.
	ExternalAuth GuardKind = "external-auth"
	// AnyOf has other guards in words, of which a client must pass one.
	AnyOf GuardKind = "any-of"
	// Unidentified has the name of something that may be a guard, and whose effect is not known.
	Unidentified GuardKind = "unidentified"
)

// ByRule is the By of a guard that is part of what a rule matches.
const ByRule = "ClientIP"

// Guard is something that is meant to keep clients out. It is plain data, and its own JSON form.
type Guard struct {
	Kind   GuardKind `json:"kind"`
	Values []string  `json:"values,omitempty"`
	// By names the annotation, setting or object that asks for it, where that is known.
	By string `json:"by,omitempty"`
	// InForce is Yes only where that is shown. Otherwise Reason is a clause that says why it is not, or what is missing.
	InForce routing.Support `json:"inForce"`
	Reason  string          `json:"reason,omitempty"`
	// Fix is set if it is not in force because of how its own object writes it. doctor then reports it.
	Fix string `json:"-"`
	// Misled is set if it judges another address than the client's, and says how to mend that.
	Misled string `json:"-"`
	// Unseen is the error behind a Reason, if there is one.
	Unseen error `json:"-"`
}

// String gives its kind and its values, as in "allow-list 10.0.0.0/8".
func (g Guard) String() string {
	return strings.TrimSpace(string(g.Kind) + " " + strings.Join(g.Values, ", "))
}

// JudgesAddress reports whether it works only where the controller sees the client's address.
func (g Guard) JudgesAddress() bool {
	return g.Kind == AllowList || g.Kind == DenyList || g.Kind == AnyOf
}
