package claim

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/source"
)

// annotation is one that an object carries.
type annotation struct{ key, value string }

// find returns the annotation with this name from the strongest family that has it.
func find(annotations source.Pairs, name string) (annotation, bool) {
	for _, prefix := range source.AnnotationPrefixes {
		for key, value := range annotations.All() {
			if rest, ok := strings.CutPrefix(key, prefix); ok && rest == name {
				return annotation{key: key, value: strings.TrimSpace(value)}, true
			}
		}
	}
	return annotation{}, false
}

// list returns the items of a list annotation. Commas and line ends part them.
func list(annotations source.Pairs, name string) []string {
	found, _ := find(annotations, name)
	return split(found.value)
}

func split(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// consent is what an object says about being published at all.
type consent int

const (
	unstated consent = iota
	optedIn
	optedOut
)

// consentOf reads portico.dev/dns, or what stands for it in the other families.
func consentOf(annotations source.Pairs) (consent, error) {
	if found, ok := find(annotations, "dns"); ok {
		switch strings.ToLower(found.value) {
		case "true":
			return optedIn, nil
		case "false":
			return optedOut, nil
		}
		return unstated, fmt.Errorf(`%s is %q; write "true" or "false"`, found.key, found.value)
	}
	if found, ok := find(annotations, "controller"); ok && found.value != "dns-controller" {
		return optedOut, nil
	}
	if found, ok := find(annotations, "enabled"); ok {
		if strings.EqualFold(found.value, "true") || found.value == "1" {
			return optedIn, nil
		}
		return optedOut, nil
	}
	return unstated, nil
}

// ttlOf returns the ttl annotation in seconds, or fallback.
func ttlOf(annotations source.Pairs, fallback uint32) (uint32, error) {
	found, ok := find(annotations, "ttl")
	if !ok {
		return fallback, nil
	}
	seconds, err := strconv.ParseInt(found.value, 10, 64)
	if err != nil {
		var duration time.Duration
		duration, err = time.ParseDuration(found.value)
		seconds = int64(duration / time.Second)
	}
	if err != nil || seconds < 1 || seconds > math.MaxInt32 {
		return fallback, fmt.Errorf("%s is %q, so %d s is used; write seconds or a duration, from 1 to %d s",
			found.key, found.value, fallback, math.MaxInt32)
	}
	return uint32(seconds), nil
}

// oneOf returns the value of an annotation that takes one of two words, or nothing if it is absent.
func oneOf(annotations source.Pairs, name, first, second string) (string, error) {
	found, ok := find(annotations, name)
	switch {
	case !ok:
		return "", nil
	case strings.EqualFold(found.value, first):
		return first, nil
	case strings.EqualFold(found.value, second):
		return second, nil
	}
	return "", fmt.Errorf("%s is %q; write %s or %s", found.key, found.value, first, second)
}
