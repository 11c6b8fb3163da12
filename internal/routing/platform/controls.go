package platform

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Providers' own access controls are known by the words in their names, so that those of a provider with no row count too.
var (
	// limiting annotations keep clients out, such as azure-allowed-service-tags, acl-id or do-loadbalancer-deny-rules.
	limiting = regexp.MustCompile(`\bacls?\b|firewall|security-group|allowed|(allow|deny|white|black)-?(list|rules)|deny-all|src-ranges|` +
		`\b(internal|private)$|pls-visibility|inbound-sg-rules|disable-public`)
	// unions are those among them of which each item lets more clients in.
	unions = regexp.MustCompile(`(security-groups|security-group-ids|prefix-lists|service-tags|allow-rules|pls-visibility)$`)
	// opening annotations let further clients in when they are "true".
	opening = regexp.MustCompile(`(allow-global-access|disable-nlb-sg|pls-create)$`)
)

// Controls returns the annotations that hold a provider's own access control, apart from the table's scopes and source ranges.
func Controls(annotations map[string]string) map[string]string {
	controls := maps.Clone(annotations)
	maps.DeleteFunc(controls, func(key, value string) bool {
		field, _ := AccessField(key)
		name := nameOf(key)
		unrelated := strings.Contains(name, "manage-backend") // It only says who writes the nodes' rules.
		return value == "" || field != "" || unrelated || WrittenByProvider(key) || !limiting.MatchString(name)
	})
	return controls
}

// LoosenedControls says how a change to a Service's annotations may let more clients in.
func LoosenedControls(before, after *corev1.Service) (ways []string) {
	had, has := Controls(before.Annotations), Controls(after.Annotations)
	limited := Limits(SourceRanges(before, All...))
	for _, key := range sets.List(sets.KeySet(before.Annotations).Union(sets.KeySet(after.Annotations))) {
		added := slices.DeleteFunc(object.SplitList(has[key]), func(item string) bool { return hasItem(before, key, item) })
		switch union := unions.MatchString(key); {
		case opening.MatchString(key) && isTrue(after, key) && !isTrue(before, key):
			ways = append(ways, "sets "+key)
		case had[key] == has[key]:
		case has[key] == "":
			ways = append(ways, "drops the access control "+key)
		case union && len(added) > 0 && (had[key] != "" || limited):
			ways = append(ways, "lets in "+strings.Join(added, ", ")+" by "+key)
		case !union && had[key] != "":
			ways = append(ways, "changes the access control "+key)
		}
	}
	return ways
}

// AddsToRanges reports whether a Service has an access control that lets its clients in beside those of source ranges.
func AddsToRanges(service *corev1.Service) bool {
	return service.Annotations[azureTags] != "" || service.Annotations[aws+"security-group-prefix-lists"] != "" ||
		service.Annotations[alibaba+"security-group-ids"] != ""
}

// AddsClients reports whether an annotation, where there are source ranges, lets in further clients.
func AddsClients(key string) bool { return unions.MatchString(key) }

func nameOf(key string) string { return key[strings.IndexByte(key, '/')+1:] }
