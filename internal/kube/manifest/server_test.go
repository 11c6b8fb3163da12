package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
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

func TestVerdictAndDefaultsAreTheAPIServers(t *testing.T) {
	server := cluster.Start(t)
	// create converts the text with kubectl's library, not with the code under test.
	create := func(text string) (*unstructured.Unstructured, error) {
		stored := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(text), stored))
		return stored, server.Client.Create(t.Context(), stored, client.DryRunAll, client.FieldValidation("Strict"))
	}
	for _, text := range accepted {
		want, serverErr := create(text)
		got := &unstructured.Unstructured{}
		if err := decodeText(text, got); err != nil || serverErr != nil {
			t.Errorf("%s\nthe server says %v\nRead says %v", text, serverErr, err)
			continue
		}
		for _, filledIn := range []string{"uid", "creationTimestamp", "generation", "managedFields"} {
			unstructured.RemoveNestedField(want.Object, "metadata", filledIn)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n-server +Read:\n%s", text, diff)
		}
	}
	for _, text := range refused {
		_, serverErr := create(text)
		set := readText(text)
		if refusedThere := apierrors.IsInvalid(serverErr) || apierrors.IsBadRequest(serverErr); !refusedThere || len(set.Errors) != 1 || len(set.Objects) != 0 {
			t.Errorf("%s\nthe server says %v\nRead says %v", text, serverErr, set.Errors)
			continue
		}
		if status, _ := errors.AsType[*apierrors.StatusError](serverErr); apierrors.IsInvalid(serverErr) {
			for _, cause := range status.Status().Details.Causes {
				if cause.Field != "<nil>" && !strings.Contains(set.Errors[0].Error(), cause.Field) {
					t.Errorf("%s\nthe server blames %s\nRead says %v", text, cause.Field, set.Errors[0])
				}
			}
		}
	}
}
