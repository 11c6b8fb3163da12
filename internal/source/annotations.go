package source

import (
	"fmt"
	"slices"
	"strings"
)

// OwnPrefix is that of Portico's annotations.
const OwnPrefix = "portico.dev/"

// The prefixes of external-dns's annotations, since its v0.22 and before.
const (
	ExternalDNSPrefix      = "external-dns.kubernetes.io/"
	ExternalDNSAlphaPrefix = "external-dns.alpha.kubernetes.io/"
)

// AnnotationPrefixes are the families of annotations that Portico reads, strongest first.
var AnnotationPrefixes = []string{
	OwnPrefix,
	ExternalDNSPrefix,
	ExternalDNSAlphaPrefix,
	"dns.pfsense.org/",
}

func hasKnownPrefix(key string) bool {
	return slices.ContainsFunc(AnnotationPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Annotation is one that an object carries. Value has no space around it.
type Annotation struct{ Key, Value string }

// IsOwn reports whether it has Portico's prefix.
func (a Annotation) IsOwn() bool { return strings.HasPrefix(a.Key, OwnPrefix) }

// Own returns the annotations that have Portico's prefix.
func (p Pairs) Own() (own Pairs) {
	for key, value := range p.All() {
		if strings.HasPrefix(key, OwnPrefix) {
			own = append(own, key, value)
		}
	}
	return own
}

// Find returns the annotation with this name from the strongest family that has it.
func (p Pairs) Find(name string) (Annotation, bool) {
	for _, prefix := range AnnotationPrefixes {
		for key, value := range p.All() {
			if rest, ok := strings.CutPrefix(key, prefix); ok && rest == name {
				return Annotation{Key: key, Value: strings.TrimSpace(value)}, true
			}
		}
	}
	return Annotation{}, false
}

// List returns the items of the list annotation with this name.
func (p Pairs) List(name string) []string {
	found, _ := p.Find(name)
	return SplitValues(found.Value)
}

// SplitValues splits a text at commas and line ends, and drops empty items.
// Unlike object.SplitList it keeps a space within an item, so that the item is reported as invalid.
func SplitValues(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Consent is what an object says about being published at all.
type Consent int

// The values of Consent.
const (
	Unstated Consent = iota
	OptedIn
	OptedOut
)

// Consent reads portico.dev/dns, or what stands for it in the other families.
func (p Pairs) Consent() (Consent, error) {
	consent, found := p.StatedConsent()
	if consent == Unstated && found.Key != "" {
		return Unstated, fmt.Errorf(`%s is %q; write "true" or "false"`, found.Key, found.Value)
	}
	return consent, nil
}

// StatedConsent also returns the annotation that decides. One with a value that cannot be read gives Unstated.
func (p Pairs) StatedConsent() (Consent, Annotation) {
	if found, ok := p.Find("dns"); ok {
		switch strings.ToLower(found.Value) {
		case "true":
			return OptedIn, found
		case "false":
			return OptedOut, found
		}
		return Unstated, found
	}
	if found, ok := p.Find("controller"); ok && found.Value != "dns-controller" {
		return OptedOut, found
	}
	found, ok := p.Find("enabled")
	switch {
	case !ok:
		return Unstated, found
	case IsEnabled(found.Value):
		return OptedIn, found
	}
	return OptedOut, found
}

// IsEnabled reads the value of an "enabled" annotation as kubernetes-pfsense-controller does.
func IsEnabled(value string) bool { return strings.EqualFold(value, "true") || value == "1" }
