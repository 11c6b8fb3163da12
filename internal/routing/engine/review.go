package engine

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/agext/levenshtein"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// Reviewer is implemented by an Engine that can tell what it will not do as it is asked.
type Reviewer interface {
	// ReviewSettings judges what holds for all Ingresses.
	ReviewSettings(Setup) []Fault
	// ReviewIngresses judges all that one installation serves.
	ReviewIngresses(Setup, []*networkingv1.Ingress) []Fault
	// Speaks returns the protocol in which it calls a backend.
	Speaks(setup Setup, ingress *networkingv1.Ingress, service *corev1.Service, port corev1.ServicePort) (Protocol, Remedy)
	// ExternalNames returns the flag that keeps it from following an ExternalName Service, in words, or "".
	ExternalNames(Setup) (obstacle string)
	// Listens says what one of its Listeners expects.
	Listens(setup Setup, listener string) Expectation
}

// Setup is what is known of one installation. Flags, Settings and Listeners count only if it is Known.
type Setup struct {
	Known bool
	// Tag is its image's, and may name no release.
	Tag             string
	Flags, Settings map[string]string
	Listeners       []Listener
	// NginxAnnotations says that another engine reads ingress-nginx's annotations, as Portico has it do.
	NginxAnnotations bool
	// Guessed says that it may be another program.
	Guessed bool
	// Holders is the record in which Portico's sidecar notes the namespace that has each HOST/PATH. It is nil without one.
	Holders map[string]string
}

// Expectation is what a port demands of a connection.
type Expectation struct {
	TLS, Plain, ProxyHeader bool
	// SeesScheme says that it may learn from a header that the client used HTTPS.
	SeesScheme bool
	// ProxyOption is what switches the PROXY protocol on, in words. ProxyValue is how that is set.
	ProxyOption, ProxyValue string
}

// Protocol is what is spoken to a backend. The zero value is unknown.
type Protocol string

// The values of Protocol.
const (
	PlainHTTP Protocol = "plain HTTP"
	OverTLS   Protocol = "HTTPS"
	// GRPC stands for HTTP/2 without TLS.
	GRPC Protocol = "gRPC"
)

// Remedy says how to have an engine speak another protocol.
type Remedy func(wanted Protocol) string

// Effect is the kind of a Fault.
type Effect int

// The values of Effect.
const (
	// Ignored is a setting that changes nothing, and GuardIgnored one that was to keep clients out.
	Ignored Effect = iota
	GuardIgnored
	// Rejected is a setting for which the Ingress, or the whole configuration, is not served.
	Rejected
	// Shadowed is a rule that gets no request.
	Shadowed
	// Uncertified is a host that does not get the certificate that is listed for it.
	Uncertified
)

// Fault is something that an engine does not do as it is asked.
type Fault struct {
	Effect Effect
	// Ingress is nil for a setting of the installation.
	Ingress *networkingv1.Ingress
	// Key is the annotation, the setting or the Uncertified host, if there is one.
	Key string
	// Fix may be empty.
	Cause, Fix string
}

// Faults collects those of one Ingress, or of the settings.
type Faults struct {
	Ingress *networkingv1.Ingress
	Found   []Fault
}

// Add adds one.
func (f *Faults) Add(effect Effect, key, fix, format string, args ...any) {
	f.Found = append(f.Found, Fault{Effect: effect, Ingress: f.Ingress, Key: key, Cause: fmt.Sprintf(format, args...), Fix: fix})
}

// IgnoredIf returns GuardIgnored for a guard, and otherwise Ignored.
func IgnoredIf(guard bool) Effect {
	if guard {
		return GuardIgnored
	}
	return Ignored
}

// Nearest returns the name that a few slips of the keyboard turn into the written one, or "".
func Nearest(written string, names iter.Seq[string]) (found string) {
	least, written := 0, strings.ReplaceAll(strings.ToLower(written), "_", "-")
	for name := range names {
		limit := min(3, len(name)/4)
		if len(written) > len(name)+limit || len(name) > len(written)+limit {
			continue
		}
		distance := levenshtein.Distance(written, name, nil)
		if distance <= limit && (found == "" || distance < least || (distance == least && name < found)) {
			found, least = name, distance
		}
	}
	return found
}

// SplitKey returns an annotation's prefix with its slash, and its name.
func SplitKey(key string) (prefix, name string) {
	cut := strings.IndexByte(key, '/') + 1
	return key[:cut], key[cut:]
}

var patternSigns = regexp.MustCompile(`\.[*+]|/\*$|\(/\|\$\)`)

// LooksLikePattern reports whether a path is plainly meant as a regular expression or a glob.
func LooksLikePattern(path string) bool {
	return patternSigns.MatchString(path) && !strings.Contains(path, "{")
}
