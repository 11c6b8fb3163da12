//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	explainedHost    = "shop." + zone
	explainedURL     = "https://" + explainedHost + "/cart"
	explainedAddress = "10.201.0.81"
)

// TestExplain breaks one working way in, one link at a time, and mends it again.
func TestExplain(t *testing.T) {
	installPortico(t, "parts.ingress.enabled=true", "parts.policy.enabled=true")
	cluster.Load(t, traefikImage)
	apps, others := cluster.Namespace(t), cluster.Namespace(t)
	app, target := cluster.RunEcho(t, apps, "app"), harness.Target("explained", zone, harness.Builtin)
	controller := traefikController("explained", cluster.Namespace(t))
	controller.Spec.DrainSeconds = new(int32(1))
	controller.Spec.Publish = v1alpha1.IngressPublish{Platform: v1alpha1.PlatformMetalLB, Addresses: []string{explainedAddress}}
	runController(t, controller)
	ingress := appIngress(apps, "shop", controller.Name)
	ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{explainedHost}, SecretName: "shop"}}
	secret := certificate(t, apps, "shop", explainedHost)
	cluster.Create(t, target, secret, certificate(t, apps, "other", "other."+zone), ingress)
	wantBroken(t)
	program.Eventually(t, func() error {
		result := inspect(t, "explain", "http://"+explainedHost, "--probe", "--probe-address", explainedAddress)
		// Traefik serves plain HTTP too, unless it is told to redirect.
		return hasFragments([]byte(result.Stdout), nil, "at "+explainedAddress+": 200 OK", "No broken link.")
	})
	program.Eventually(t, func() error {
		return hasFragments([]byte(inspect(t, "doctor").Stdout), nil, "No findings.")
	})

	const path = "/spec/rules/0/http/paths/0"
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: apps, Name: "app"}}
	rival := appIngress(others, "shop", "other")
	rival.Annotations = map[string]string{"portico.dev/target": "198.51.100.66"}
	for _, test := range []struct {
		link, code string
		breakIt    func(*testing.T)
	}{
		{"claim", "NameUnclaimed", func(t *testing.T) {
			replacing(ingress, "/spec/tls/0/hosts/0", "shpo."+zone, explainedHost)(t)
			replacing(ingress, "/spec/rules/0/host", "shpo."+zone, explainedHost)(t)
		}},
		{"claim", "NameConflict", adding(rival)},
		{"dns", "NameRefused", replacing(ingress, "/metadata/annotations", jsonObject{"portico.dev/target": "no address"}, jsonObject{})},
		{"dns", "NameNotSelected", replacing(target, "/spec/select", jsonObject{"optIn": true}, jsonObject{})},
		{"dns", "BackendUnreachable", adding(harness.Target("dead", zone, func(spec *v1alpha1.DNSTargetSpec) {
			spec.RFC2136 = &v1alpha1.RFC2136Backend{Server: "127.0.0.1:1"}
		}))},
		{"router", "FrontendRefused", func(t *testing.T) {
			adding(mirroringRouter(t))(t)
			replacing(ingress, "/metadata/annotations", jsonObject{"haproxy-ingress-proxy.pfsense.org/backend": "admin"}, jsonObject{})(t)
		}},
		{"load-balancer", "LoadBalancerPending", replacing(controller, "/spec/publish/addresses/0", "198.51.100.81", explainedAddress)},
		{"load-balancer", "PortClosed", replacing(controller, "/spec/publish/ports/https", 0, 443)},
		{"policy", "PolicyViolated", adding(fromYAML(t, "",
			`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: explained},
  spec: {action: Warn, loadBalancerIPs: {allow: [10.201.0.0/26]}}}`))},
		{"controller", "IngressClassMissing", replacing(ingress, "/spec/ingressClassName", "explaned", controller.Name)},
		{"controller", "ControllerWithoutPods", replacing(controller, "/spec/replicas", 0, 1)},
		{"rule", "NoRuleMatches", replacing(ingress, path+"/path", "/car", "/")},
		{"certificate", "CertificateMissing", replacing(ingress, "/spec/tls/0/secretName", "gone", "shop")},
		{"certificate", "CertificateWrongHost", replacing(ingress, "/spec/tls/0/secretName", "other", "shop")},
		{"certificate", "CertificateInvalid", replacing(secret, "/data/tls.key", []byte("no key"), secret.Data[corev1.TLSPrivateKeyKey])},
		{"certificate", "CertificateNotListed", replacing(ingress, "/spec/tls", []jsonObject{}, slices.Clone(ingress.Spec.TLS))},
		{"service", "ServiceMissing", replacing(ingress, path+"/backend/service/name", "pap", "app")},
		{"service", "ServicePortMissing", replacing(app, "/spec/ports/0/port", 81, 80)},
		{"endpoints", "NoReadyEndpoints", replacing(deployment, "/spec/replicas", 0, 1)},
	} {
		t.Run(test.link+"/"+test.code, func(t *testing.T) {
			test.breakIt(t)
			wantBroken(t, test.link+" "+test.code)
		})
		wantBroken(t)
	}
}

type jsonObject = map[string]any

// replacing sets a field until the end of the test, and then gives it its healthy value.
func replacing(subject client.Object, path string, broken, healthy any) func(*testing.T) {
	return func(t *testing.T) {
		set := func(value any) {
			operation := "add"
			if path[len(path)-1] == '0' { // To add an item would insert it.
				operation = "replace"
			}
			patch, err := json.Marshal([]jsonObject{{"op": operation, "path": path, "value": value}})
			must(t, err)
			must(t, cluster.Client.Patch(context.WithoutCancel(t.Context()), subject.DeepCopyObject().(client.Object),
				client.RawPatch(types.JSONPatchType, patch)))
		}
		set(broken)
		t.Cleanup(func() { set(healthy) })
	}
}

func adding(subject client.Object) func(*testing.T) {
	return func(t *testing.T) {
		must(t, cluster.Client.Create(t.Context(), subject))
		t.Cleanup(func() { remove(t, subject) })
	}
}

// mirroringRouter has no Secret, so nothing calls its address.
func mirroringRouter(t *testing.T) client.Object {
	return fromYAML(t, "", `{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: explained}, spec: {owner: explained,
  pfsense: {url: "https://127.0.0.1:1", secretRef: {name: none}}, haproxy: {ingresses: {frontends: [https], backend: traefik}}}}`)
}

func inspect(t *testing.T, command string, args ...string) harness.Result {
	return harness.Command(t, "", append([]string{command, "--kubeconfig", os.Getenv("KUBECONFIG"), "--state-dir", t.TempDir()}, args...)...)
}

// wantBroken waits until exactly these "link Code" are broken and nothing is unknown, and that holds while the operator reacts.
func wantBroken(t *testing.T, want ...string) {
	t.Helper()
	const times = 3
	seen := 0
	program.Eventually(t, func() error {
		result := inspect(t, "explain", explainedURL, "-o", "json")
		var explanation struct {
			Links []struct {
				Link, State string
				Findings    []struct{ Code string }
			}
		}
		if err := json.Unmarshal([]byte(result.Stdout), &explanation); err != nil {
			return fmt.Errorf("%w: %+v", err, result)
		}
		var got []string
		for _, link := range explanation.Links {
			if link.State == "broken" {
				got = append(got, link.Link+" "+link.Findings[0].Code)
			} else if link.State == "unknown" || (len(want) == 0 && link.State != "fine" && link.State != "none") {
				got = append(got, link.Link+" "+link.State)
			}
		}
		seen++
		if !slices.Equal(got, want) || result.Status != 2*len(want) {
			seen = 0
		}
		if seen < times {
			return fmt.Errorf("want %q, got %q with the exit status %d:\n%s", want, got, result.Status, result.Stdout)
		}
		return nil
	})
}
