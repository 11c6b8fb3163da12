// Package txtmark keeps ownership marks in TXT records, for backends that store plain DNS records.
//
// The mark of app.home.example is one record:
//
//	<hash>._portico.home.example TXT "portico/v1 owner=… target=… for=… name=app.home.example types=A,AAAA"
package txtmark

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

const (
	label    = "_portico"
	hashSize = 12
	// TTL is that of every mark. Marks are never read through a cache.
	TTL = 300
)

// ErrMarkName is the objection to a host name that has a _portico label.
var ErrMarkName = errors.New("names with a " + label + " label are kept for ownership marks; use another name")

// IsMarkName reports whether a name has a _portico label. Such a name is never a host.
func IsMarkName(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == label {
			return true
		}
	}
	return false
}

// Name returns where a new mark for host goes: under the configured domain,
// or under the zone where that is longer or the only one that fits.
func Name(host, domain, zone string) (string, error) {
	if IsMarkName(host) {
		return "", ErrMarkName
	}
	prefix := hashLabel(host) + "." + label + "."
	switch room := dnsname.MaxLength - len(prefix); {
	case zone == "" && len(domain) > room:
		return "", fmt.Errorf("its domain leaves no room for an ownership mark; use a domain of at most %d characters", room)
	case len(zone) > room:
		return "", fmt.Errorf("its zone's name leaves no room for an ownership mark; use a zone of at most %d characters", room)
	case len(domain) > room || len(domain) < len(zone):
		return prefix + zone, nil
	default:
		return prefix + domain, nil
	}
}

// Unguessable gives a mark's name a random first label, so that knowing a host does not lead to its mark.
func Unguessable(name string) string { return hashLabel(rand.Text()) + "." + dnsname.Parent(name) }

func hashLabel(host string) string {
	sum := sha256.Sum256([]byte(host))
	return hex.EncodeToString(sum[:hashSize])
}

// Text returns the text of an entry's mark, which covers the types of its Records.
func Text(entry record.Entry) string {
	types := make([]string, len(entry.Records))
	for i, set := range entry.Records {
		types[i] = string(set.Type)
	}
	return entry.Mark.String() + " name=" + entry.Name + " types=" + strings.Join(types, ",")
}

// parsed is what a mark's text says.
type parsed struct {
	mark  ownership.Mark
	host  string
	types string
}

// parse reads a mark's text. If that fails, it still returns the host if the text names one.
func parse(text string) (parsed, error) {
	var (
		found    parsed
		hasTypes bool
		err      error
	)
	if found.mark, err = ownership.ParseMark(text); errors.Is(err, ownership.ErrNoMark) {
		return parsed{}, err
	}
	for word := range strings.FieldsSeq(text) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "name":
			found.host = dnsname.Fold(value)
		case "types":
			found.types, hasTypes = value, true
		}
	}
	if err != nil || found.host == "" || !hasTypes || IsMarkName(found.host) {
		return parsed{host: found.host}, ownership.ErrUnreadableMark
	}
	return found, nil
}

func (p parsed) covers(kind record.Type) bool {
	for covered := range strings.SplitSeq(p.types, ",") {
		if covered == string(kind) {
			return true
		}
	}
	return false
}
