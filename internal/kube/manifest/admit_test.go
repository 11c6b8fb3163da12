package manifest_test

import (
	"fmt"
	"strings"
	"testing"
)

func portico(kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: portico.dev/v1alpha1, kind: %s, metadata: {%s}, %s}", kind, metadata, rest)
}

func target(spec string) string {
	return portico("DNSTarget", "name: a", "spec: {owner: a, domains: [a.example], "+spec+"}")
}

func targetWithMetadata(metadata string) string {
	return portico("DNSTarget", metadata, "spec: {owner: a, domains: [a.example], builtin: {}}")
}

func pfSense(fields string) string {
	return portico("Router", "name: a", "spec: {pfsense: {secretRef: {name: a}, "+fields+"}}")
}

var accepted = []string{
	target("builtin: {}"),
	target("router: {name: a}"),
	target("rfc2136: {server: 'ns.example:53', tsig: {keyName: a, secretRef: {name: a, keys: {secret: b}}}}"),
	target("builtin: {}, router: null, ttl: null, select: null"),
	target("builtin: {}, dryRun: yes, deletionLimit: 0, ttl: 1h, policy: UpsertOnly"),
	target("builtin: {}, deletionLimit: 5.0"),
	target("builtin: {}, allowedTargets: [192.0.2.0/24, '2001:db8::1', '*.a.example']"),
	target("builtin: {}, select: {kinds: [Service], labelSelector: {matchLabels: {since: 2026-01-02}}}"),
	targetWithMetadata("name: a.b, namespace: dropped, labels: {a: b}"),
	portico("DNSTarget", "name: a", "spec: {owner: a, domains: [bücher.example.], builtin: {}}"),
	pfSense("url: 'https://fw.example'"),
	pfSense("url: 'http://fw.example:8080/', timeout: 5s, tls: {fingerprint: " + strings.Repeat("ab", 32) + "}"),
}

var refused = []string{
	target(""),
	target("builtin: null"),
	target("builtin: {}, router: {name: a}"),
	target("builtin: {extra: 1}"),
	target("builtin: {}, TTL: 5s"),
	target("builtin: {}, ttl: 60"),
	target("builtin: {}, ttl: soon"),
	target("builtin: {}, ttl: 0s"),
	target("builtin: {}, policy: sync"),
	target("builtin: {}, dryRun: 'true'"),
	target("builtin: {}, deletionLimit: -1"),
	target("builtin: {}, deletionLimit: 1.5"),
	target("builtin: {}, deletionLimit: 3000000000"),
	target("builtin: {}, allowedTargets: []"),
	target("builtin: {}, allowedTargets: [null]"),
	target("builtin: {}, allowedTargets: [192.0.2.0/33]"),
	target("builtin: {}, select: {kinds: [Service, Service]}"),
	target("builtin: {}, select: {labelSelector: {a: b}}"),
	targetWithMetadata("name: Capital"),
	targetWithMetadata("name: " + strings.Repeat("a", 64)),
	targetWithMetadata("labels: {a: b}"),
	targetWithMetadata("name: a, label: {a: b}"),
	targetWithMetadata("name: a, labels: {a: 'b c'}"),
	targetWithMetadata("name: a, annotations: {a: true}"),
	portico("DNSTarget", "name: a", ""),
	portico("DNSTarget", "name: a", "spec: text"),
	portico("DNSTarget", "name: a", "spec: {domains: [a.example], builtin: {}}"),
	portico("DNSTarget", "name: a", "spec: {owner: a, domains: ['a b'], builtin: {}}"),
	portico("DNSTarget", "name: a", "spec: {owner: a, domains: [a.example], builtin: {}}, select: {}"),
	portico("Router", "name: a", "spec: {}"),
	pfSense(""),
	pfSense("url: fw.example"),
	pfSense("url: 'https://fw.example', timeout: 1h"),
	pfSense("url: 'https://fw.example', tls: {insecureSkipVerify: true, fingerprint: " + strings.Repeat("ab", 32) + "}"),
}

// An integration test holds the same two lists against a real API server.
func TestPorticosKindsAreValidated(t *testing.T) {
	for _, text := range accepted {
		if set := readText(text); len(set.Errors) != 0 || len(set.Objects) != 1 {
			t.Errorf("%s\ngave %v", text, set.Errors)
		}
	}
	for _, text := range refused {
		if set := readText(text); len(set.Errors) != 1 || len(set.Objects) != 0 {
			t.Errorf("%s\ngave %d objects and %v", text, len(set.Objects), set.Errors)
		}
	}
}
