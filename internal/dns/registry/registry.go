// Package registry reads the TXT records in which external-dns notes who owns a record. It never writes them.
package registry

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
)

const (
	typePlaceholder = "%{record_type}"
	keySize         = 32
	maxPlainText    = 64 << 10
)

// Registry is the settings that shape those records. The zero value has external-dns's defaults.
type Registry struct {
	Prefix, Suffix, WildcardReplacement string
	// Key, when set, comes from ParseKey. Plain records are read all the same.
	Key []byte
}

// ParseKey takes an AES key in either form that external-dns does.
func ParseKey(text string) ([]byte, error) {
	if len(text) == keySize {
		return []byte(text), nil
	}
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != keySize {
		return nil, errors.New("external-dns's AES key must be 32 bytes, as text or in base64")
	}
	return key, nil
}

// Owner returns the owner id of one record set, if it has one. at gives all records at a name.
func (r Registry) Owner(name string, t record.Type, at func(name string) record.Sets) (owner string, found bool) {
	owner, found = r.ownerIn(at(r.markName(name, t)))
	if found {
		return owner, true
	}
	// The old form has no type. It predates AAAA, and for a TXT record it would be that record itself.
	if t == record.AAAA || t == record.TXT {
		return "", false
	}
	// The old form for a-app is spelled like the typed form for the address of app.
	old := r.markName(name, "")
	if label, sibling, ok := strings.Cut(name, "-"); ok {
		other := record.Type(strings.ToUpper(label))
		alias, _ := at(sibling).Get(record.CNAME)
		if old == r.markName(sibling, other) && (at(sibling).Has(other) || (alias.AliasRecord && other.IsAddress())) {
			return "", false
		}
	}
	return r.ownerIn(at(old))
}

// OwnerOf is Owner for a set that may be Route 53's alias records. Their address has been marked as cname- and as a-,
// of which external-dns prefers the second. The owner is empty if their AAAA record has another.
func (r Registry) OwnerOf(name string, set record.Set, at func(name string) record.Sets) (owner string, found bool) {
	if !set.AliasRecord {
		return r.Owner(name, set.Type, at)
	}
	if owner, found = r.ownerIn(at(r.markName(name, record.A))); !found {
		owner, found = r.Owner(name, record.CNAME, at)
	}
	switch other, marked := r.Owner(name, record.AAAA, at); {
	case marked && !found:
		return other, true
	case marked && other != owner:
		return "", true
	}
	return owner, found
}

// Mark is what one TXT record says of a host. An old one has no type, and stands for the address.
type Mark struct {
	Host  string
	Type  record.Type
	Owner string
}

// typedName finds the type in a mark's name, after a prefix that ends in a separator.
var typedName = regexp.MustCompile(`(?:^|[._-])(a|aaaa|cname|mx|srv|txt)-(.+)$`)

// MarkAt reads a plain mark among all records at a name, without knowing the settings of the external-dns that wrote it.
func MarkAt(name string, records record.Sets) (Mark, bool) {
	owner, found := Registry{}.ownerIn(records)
	if !found {
		return Mark{}, false
	}
	if parts := typedName.FindStringSubmatch(name); parts != nil && len(records) == 1 {
		return Mark{Host: parts[2], Type: record.Type(strings.ToUpper(parts[1])), Owner: owner}, true
	}
	return Mark{Host: name, Type: record.A, Owner: owner}, true
}

// markName gives the old form if t is empty.
func (r Registry) markName(name string, t record.Type) string {
	label, rest, dotted := strings.Cut(name, ".")
	if label == "*" && r.WildcardReplacement != "" {
		label = r.WildcardReplacement
	}
	if t != "" && !strings.Contains(r.Prefix+r.Suffix, typePlaceholder) {
		label = string(t) + "-" + label
	}
	label = strings.ReplaceAll(r.Prefix+label+r.Suffix, typePlaceholder, string(t))
	if dotted {
		label += "." + rest
	}
	return strings.ToLower(label)
}

// ownerIn gives an empty owner if the records name several, since then none can be trusted.
func (r Registry) ownerIn(records record.Sets) (owner string, found bool) {
	texts, _ := records.Get(record.TXT)
	for _, text := range texts.Values {
		named, ok := parse(r.decrypt(strings.Trim(text, `"`)))
		if ok && found && named != owner {
			return "", true
		}
		if ok {
			owner, found = named, true
		}
	}
	return owner, found
}

func parse(text string) (owner string, ok bool) {
	for pair := range strings.SplitSeq(strings.Trim(text, `"`), ",") {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "heritage":
			ok = value == "external-dns"
		case "external-dns/owner":
			owner = value
		}
	}
	return owner, ok
}

// decrypt returns the text as it is unless the key opens it.
func (r Registry) decrypt(text string) string {
	if plain, err := r.open(text); err == nil {
		return string(plain)
	}
	return text
}

func (r Registry) open(text string) ([]byte, error) {
	block, err := aes.NewCipher(r.Key)
	if err != nil {
		return nil, err
	}
	// This mode takes the nonce from the first 12 bytes, which is where external-dns puts it.
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	zipped, err := gcm.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxPlainText))
}
