package externaldns

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

// credential stands wherever a test has one. No result may hold it.
const credential = "hunter2"

const guid = "00000000-1111-2222-3333-444444444444"

const (
	basics     = "--source=ingress --policy=sync --domain-filter=home.example "
	webhook    = basics + "--provider=webhook "
	cloudflare = basics + "--provider=cloudflare "
	unsigned   = basics + "--provider=rfc2136 --rfc2136-host=192.0.2.53 --rfc2136-port=53 --rfc2136-insecure "
)

var stores = map[migrate.Store]map[string]string{
	migrate.Secret("dns", "keys"):    {"token": credential, "domain": "lab.example"},
	migrate.Secret("dns", "whole"):   {"CF_API_TOKEN": credential},
	migrate.ConfigMap("dns", "vars"): {"INGRESS_CLASS": "internal", "TXT_OWNER_ID": "from-map"},
	migrate.Secret("dns", "files"): {
		"credentials": "[default]\naws_access_key_id = other\n[dns]\naws_access_key_id = id\naws_secret_access_key = " + credential,
		"key.json":    credential,
		"azure.json": `{"cloud": "AzureChinaCloud", "tenantId": "t", "subscriptionId": "` + guid + `", "resourceGroup": "zones", "aadClientId": "c",` +
			` "aadClientSecret": "` + credential + `"}`,
		"identity.json": `{"subscriptionId": "` + guid + `", "resourceGroup": "zones", "useWorkloadIdentityExtension": true}`,
	},
	migrate.ServiceAccount("dns", "one"): {"eks.amazonaws.com/role-arn": "first", "azure.workload.identity/client-id": guid, "note": credential},
	migrate.ServiceAccount("dns", "two"): {"eks.amazonaws.com/role-arn": "second"},
}

func lookup(store migrate.Store) (map[string]string, error) {
	if data, found := stores[store]; found {
		return data, nil
	}
	return nil, migrate.ErrAbsent
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deployment runs external-dns with args, which are split at spaces only. more is YAML that overrides fields of its container.
func deployment(t *testing.T, args, more string) appsv1.Deployment {
	t.Helper()
	container := corev1.Container{
		Name: "main", Image: "registry.example/external-dns:v0.22.0",
		Args: strings.FieldsFunc(args, func(r rune) bool { return r == ' ' }),
	}
	must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(more, "\t", " ")), &container))
	var made appsv1.Deployment
	made.Namespace, made.Name, made.Spec.Template.Spec.Containers = "dns", "lan", []corev1.Container{container}
	return made
}

// run imports, and checks what must hold for every result.
func run(t *testing.T, options Options, deployments ...appsv1.Deployment) []Result {
	t.Helper()
	options.Namespace = "portico-system"
	results, err := Import(deployments, lookup, options)
	must(t, err)
	if all := encode(t, results); bytes.Contains(all, []byte(credential)) {
		t.Errorf("a credential is in %s", all)
	}
	for _, result := range results {
		for _, made := range result.Objects() {
			target, isTarget := made.(*v1alpha1.DNSTarget)
			if faults := manifest.Read([]string{"-"}, bytes.NewReader(encode(t, made))).Errors; len(faults) > 0 || (isTarget && !target.Spec.DryRun) {
				t.Errorf("%s is invalid or not in dry run: %v", encode(t, made), faults)
			}
		}
	}
	return results
}

func encode[T any](t *testing.T, value T) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	must(t, err)
	return encoded
}

// wantFields demands that got has the fields of some YAML. A null demands that a field is absent.
func wantFields[T any](t *testing.T, got T, fields string) {
	t.Helper()
	var have, want any
	must(t, json.Unmarshal(encode(t, got), &have))
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(fields, "\t", " ")), &want))
	if !includes(have, want) {
		t.Errorf("got %s, want the fields %s", encode(t, got), fields)
	}
}

func includes(have, want any) bool {
	if items, isList := want.([]any); isList {
		present, _ := have.([]any)
		return slices.EqualFunc(present, items, includes)
	}
	fields, isMap := want.(map[string]any)
	present, bothMaps := have.(map[string]any)
	if !isMap || !bothMaps {
		return reflect.DeepEqual(have, want)
	}
	for key, value := range fields {
		if !includes(present[key], value) {
			return false
		}
	}
	return true
}

func wantSpec(t *testing.T, result Result, fields string) {
	t.Helper()
	if result.Target == nil {
		t.Fatalf("not imported: %v", result.With(Failed))
	}
	wantFields(t, result.Target.Spec, fields)
}

func wantNote(t *testing.T, result Result, verdict Verdict, flag, words string) {
	t.Helper()
	if !slices.ContainsFunc(result.With(verdict), func(note Note) bool { return note.Flag == flag && strings.Contains(note.Message, words) }) {
		t.Errorf("no note is %s on %q with %q: %v", verdict, flag, words, result.Notes)
	}
	if verdict == Failed && result.Target != nil {
		t.Error("there is a DNSTarget despite the failure")
	}
}
