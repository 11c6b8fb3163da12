package webhook

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// listedKey and a type make the key of the word that has the digest of what the provider listed after the write.
const listedKey = "listed-"

// settingsWords returns the end of a mark. For each type it has the TTL and properties that Portico sent, such as "A=60" or
// "A=60,webhook%2Fweight=sha256.ef2d127de37b942b", and then a digest of what the provider made of them. Anyone can query a mark,
// so it has no property's value.
func (c *contents) settingsWords(entry record.Entry) string {
	var words strings.Builder
	for _, set := range entry.Records {
		fmt.Fprintf(&words, " %s=%d", set.Type, set.TTL)
		if set.Properties != "" {
			words.WriteString("," + record.DigestProperties(set.Properties))
		}
		fmt.Fprintf(&words, " %s%s=%s", listedKey, set.Type, settingsDigest(c.asListed(entry.Name, set)))
	}
	return words.String()
}

// sentSettings gives an entry's sets the settings in its mark, so that a provider that alters them causes no endless updates.
// A set whose settings have changed since they were written gets those that are listed, and so is repaired.
func (c *contents) sentSettings(entry record.Entry, mark string) record.Sets {
	words := map[string]string{}
	for word := range strings.FieldsSeq(mark) {
		key, value, _ := strings.Cut(word, "=")
		words[key] = value
	}
	sets := slices.Clone(entry.Records)
	for i, set := range sets {
		seconds, properties, _ := strings.Cut(words[string(set.Type)], ",")
		ttl, err := strconv.ParseUint(seconds, 10, 32)
		if err != nil {
			continue
		}
		set.TTL, set.Properties = uint32(ttl), properties
		listed := c.asListed(entry.Name, set)
		switch digest, checked := words[listedKey+string(set.Type)]; {
		case checked && digest != settingsDigest(listed):
			set = listed
		case !checked && c.endpoints[key{entry.Name, set.Type}].miswritten(set):
			set.TTL = 0 // No claim has that, so the set is written once more.
		}
		sets[i] = set
	}
	return sets
}

// miswritten finds what a release that did not check its settings may have left: quotes around a text, and a property's former value.
func (e endpoint) miswritten(sent record.Set) bool {
	own := propertiesOf(sent)
	return slices.ContainsFunc(e.Targets, func(target string) bool {
		return e.Type == record.TXT && target != usual.target(e.Type, rdata.Canonical(e.Type, target))
	}) || slices.ContainsFunc(e.Properties, func(listed property) bool {
		name := listed.nameIn(own)
		return name != listed.Name && own.Get(name) != listed.Value
	})
}

// asListed returns a set with the provider's TTL, and its values of the set's properties. A set that is not stored yet stays as it is.
func (c *contents) asListed(name string, set record.Set) record.Set {
	stored, exists := c.endpoints[key{name, set.Type}]
	if !exists {
		return set
	}
	own, listed := propertiesOf(set), url.Values{}
	for _, one := range stored.Properties {
		if name := one.nameIn(own); own.Has(name) {
			listed.Set(name, one.Value)
		}
	}
	set.TTL, set.Properties = stored.ttl(), record.DigestProperties(listed.Encode())
	return set
}

func settingsDigest(set record.Set) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, set.TTL, ",", record.DigestProperties(set.Properties))))
}
