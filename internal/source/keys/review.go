package keys

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/gatewayapi"
)

// MaxReports is for one object. Mending those shows the next.
const MaxReports = 10

// Review returns a message for each annotation of Portico's that is misspelt or has no effect. It looks at no other object.
func (r *Readers) Review(one source.Object) (messages []string) {
	meta := one.Metadata()
	if meta.Ref.Kind == object.Service && meta.Labels.Has(gatewayapi.GatewayLabel) {
		return nil // A controller may copy a Gateway's annotations to the Service that it makes for it.
	}
	if r.Partial && slices.ContainsFunc(meta.Annotations.List("dns-targets"), r.mayBeElsewhere) {
		unknown := ReadersOf(nil)
		unknown.Partial, unknown.names, unknown.selectorKeys = true, r.names, r.selectorKeys
		r = &unknown
	}
	for written := range meta.Annotations.All() {
		if why := r.judge(one, written); why != "" && len(messages) < MaxReports && !slices.Contains(r.selectorKeys, written) {
			messages = append(messages, fmt.Sprintf("the annotation %.100q %s", written, why))
		}
	}
	return messages
}

// ReviewOther is Review for an object that is not of a source kind.
func (r *Readers) ReviewOther(kind object.Kind, one metav1.Object) []string {
	return r.Review(new(source.MetaOf(kind, &metav1.ObjectMeta{Annotations: one.GetAnnotations()})))
}

// judge says what is wrong with one annotation, if anything.
func (r *Readers) judge(one source.Object, written string) string {
	cut := strings.IndexByte(written, '/') + 1
	prefix, name := written[:cut], written[cut:]
	if prefix != source.OwnPrefix && slices.Contains(source.AnnotationPrefixes, prefix) {
		return ""
	}
	key, known := Lookup(name)
	switch {
	case prefix != source.OwnPrefix && known && resemblesOwn(prefix):
		return "is not Portico's; did you mean " + source.OwnPrefix + key.Name + "?"
	case prefix != source.OwnPrefix:
		return ""
	case !known && nearest(name) != "":
		return "is unknown; did you mean " + source.OwnPrefix + nearest(name) + "?"
	case !known:
		return "is unknown; remove it, or give it a prefix of your own"
	case !key.On.has(one):
		return "has no effect here: it counts only on " + withArticle(key.On.Name) + "; move or remove it"
	case key.ForDNS() && key.Use != Targets && one.Metadata().Ref.Kind.Spelling() == string(object.Gateway) && !r.gateways:
		return "has no effect here: no DNSTarget lists Gateway in select.kinds; move it to a route, or remove it"
	case key.ForDNS():
		return r.judgeSource(one, key)
	}
	return ""
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "AEIOUaeiou") {
		return "an " + noun
	}
	return "a " + noun
}

// judgeSource is for a key that the DNS part reads on this kind of object.
func (r *Readers) judgeSource(one source.Object, key Key) string {
	annotations := one.Metadata().Annotations
	if other, ok := r.overrider(one, key); ok {
		return fmt.Sprintf("has no effect: %s overrides it; remove one of them", other)
	}
	consent, stated := source.Unstated, source.Annotation{}
	if sources.has(one) && one.Metadata().Ref.Kind.Spelling() != string(object.Gateway) { // A Gateway's targets count for its routes all the same.
		consent, stated = annotations.StatedConsent()
	}
	switch own := annotations.Get(source.OwnPrefix + key.Name); {
	case key.Name == "enabled" && !slices.Contains([]string{"true", "false", "1", "0"}, strings.ToLower(strings.TrimSpace(own))):
		return fmt.Sprintf(`is %.80q, which opts out; write "true" or "false"`, own)
	case consent == source.OptedOut && !stated.IsOwn() && key.Use != Setting:
		return fmt.Sprintf(`has no effect: %s opts the object out; add %sdns: "true", or remove one of them`, stated.Key, source.OwnPrefix)
	case consent == source.OptedOut:
		return "" // Its owner has switched it off, and may want the rest back later.
	case key.Use != Setting && len(source.SplitValues(own)) == 0 && !hidesAnother(annotations, key):
		return "is empty; give it a value, or remove it"
	case key.Name == "dns-targets":
		return r.judgeTargetNames(source.SplitValues(own))
	case one.Metadata().Ref.Kind == object.Service && key.Use != Names && !r.template && !hasNames(annotations):
		return "has no effect: the Service has no name; add " + source.OwnPrefix + "hostname"
	}
	return ""
}

func hasNames(annotations source.Pairs) bool {
	return len(annotations.List("hostname"))+len(annotations.List("internal-hostname")) > 0
}

// hidesAnother reports whether a weaker prefix has the key too.
func hidesAnother(annotations source.Pairs, key Key) bool {
	return slices.ContainsFunc(source.AnnotationPrefixes[1:], func(prefix string) bool { return annotations.Has(prefix + key.Name) })
}

func (r *Readers) judgeTargetNames(listed []string) string {
	if len(listed) == 0 {
		return `is empty, so no DNSTarget sees the object; list some, or opt out with ` + source.OwnPrefix + `dns: "false"`
	}
	if i := slices.IndexFunc(listed, r.lacks); i >= 0 {
		return fmt.Sprintf("names %.80q, and there is no such DNSTarget; correct or remove that name", listed[i])
	}
	return ""
}

// lacks reports whether it is known that no DNSTarget has this name.
func (r *Readers) lacks(name string) bool {
	return !source.Admits(r.names, name) && !r.mayBeElsewhere(name)
}

// mayBeElsewhere is false for the letters of a known name in another order or case, which is taken for a slip.
func (r *Readers) mayBeElsewhere(name string) bool {
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(strings.ToLower(text)))) }
	return r.Partial && !slices.ContainsFunc(r.names, func(known string) bool { return slices.Equal(letters(known), letters(name)) })
}
