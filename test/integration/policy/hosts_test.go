//go:build integration

package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	ingress      = "apiVersion: networking.k8s.io/v1\nkind: Ingress\n"
	httpRoute    = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\n"
	ingressRoute = "apiVersion: traefik.io/v1alpha1\nkind: IngressRoute\n"

	shopOnly = `
hosts: [{domains: [shop.example], namespaceSelector: {matchLabels: {team: shop}}}]
serviceTypes: [{types: [LoadBalancer, NodePort, ExternalName], namespaceSelector: {matchLabels: {team: shop}}}]
`
)

// installHostKinds installs CRDs that check nothing, so that every generated object reaches the policy.
func (s *sandbox) installHostKinds() {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range plan.KindsWithHosts() {
		if kind := kinds.ByName[name].Watch.Kind; kind.Custom {
			crd := cluster.LooseCRD(kind.Resource.Group, name.Spelling())
			crd.Spec.Versions[0].Name = kind.Resource.Version
			crds = append(crds, crd)
		}
	}
	s.InstallCRDs(s, crds...)
}

func (s *sandbox) label(namespace string, labels map[string]string) {
	s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: labels}})
}

// hosts comes before any other test that installs CRDs.
func hosts(s *sandbox) {
	const rule = "{host: %s, http: {paths: [{path: %s, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}"
	first, second := fmt.Sprintf(rule, "shop.example", "/a"), fmt.Sprintf(rule, "www.shop.example", "/")
	old := s.object("old", ingress+"spec: {ingressClassName: inner, rules: ["+first+", "+second+"], tls: [{hosts: [shop.example]}]}")
	clean := s.object("clean", ingress+"spec: {rules: [{host: myshop.example}]}")
	alias := s.object("alias", service+"metadata: {annotations: {portico.dev/hostname: db.shop.example}}\nspec: {type: ExternalName, externalName: a.example}")
	all := []client.Object{old, clean, alias}
	for _, object := range all {
		object.SetFinalizers([]string{"example.com/hold"})
	}
	s.Put(all...)
	s.enforce(shopOnly)

	s.wantRefused(s.try(ingress+"spec: {rules: ["+first+"]}"), `(hosts)`, `"shop.example"`, "anyHostNamespaces")
	s.wantRefused(s.try(balancer), `(serviceTypes)`, `"LoadBalancer"`, "ClusterIP")
	s.wantRefused(s.Client.Create(s.Context(), s.object("by-admin", ingress+"spec: {rules: [{}]}")), plan.NoHost)
	s.wantRefused(s.try(ingress+"spec: {rules: [{host: myshop.example}], tls: [{hosts: [www.shop.example]}]}"), `the host "www.shop.example".`)
	s.wantRefused(s.try(ingress+"spec: {rules: [{host: myshop.example}, "+first+"]}"), `the host "shop.example".`)
	s.installHostKinds()
	s.wantRefused(s.try(httpRoute+"spec: {parentRefs: [{name: shared}]}"), plan.NoHostnames)
	const delegation = "apiVersion: externaldns.k8s.io/v1alpha1\nkind: DNSEndpoint\nspec: {endpoints: [{dnsName: example, recordType: NS}]}"
	s.wantRefused(s.try(delegation), `"*.example"`)
	const twin = "metadata: {annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'}}\n"
	s.wantRefused(s.try(ingress+twin+"spec: {rules: ["+first+"]}"), `"www.shop.example"`)

	const named = "metadata: {annotations: {external-dns.kubernetes.io/hostname: Shop.Example.}}"
	for _, edit := range []struct {
		object             client.Object
		subresource, patch string
		admitted           bool
	}{
		{old, "", "metadata: {labels: {a: b}, annotations: {note: hello}}", true},
		{old, "status", "status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}", true},
		{old, "", "spec: {rules: [" + second + "]}", true},
		{old, "", "spec: {tls: null}", true},
		{old, "", "spec: {tls: null, rules: [{host: other.example}]}", true},
		{old, "", "spec: {rules: [" + fmt.Sprintf(rule, "shop.example", "/b") + "]}", false},
		{old, "", "spec: {ingressClassName: public}", false},
		{old, "", "spec: {ingressClassName: null}", false},
		{old, "", named, false},
		{clean, "status", named, false},
		{clean, "", "spec: {tls: [{hosts: ['*.example']}]}", false},
		{alias, "", "metadata: {annotations: {note: hello}}", true},
		{alias, "", "metadata: {annotations: {portico.dev/hostname: null}}", true},
		{alias, "", "{metadata: {annotations: null}, spec: {externalName: b.example}}", false},
		{alias, "", "{metadata: {annotations: null}, spec: {type: ClusterIP, externalName: null, ports: [{port: 80}]}}", true},
		{alias, "status", named, false},
	} {
		err := s.tryPatch(edit.object, edit.subresource, edit.patch)
		if !edit.admitted {
			err = s.refusal(err)
		}
		if err != nil {
			s.Errorf("%s, patched with %s: %v", edit.object.GetName(), edit.patch, err)
		}
	}
	program.Eventually(s, func() error {
		listed := fmt.Sprint(s.waitPolicy("Compliant=False").Status.Violations)
		if !strings.Contains(listed, "Ingress/hosts/old hosts") || !strings.Contains(listed, "Service/hosts/alias serviceTypes") {
			return fmt.Errorf("the violations are %s", listed)
		}
		return nil
	})
	suggested(s)
	for _, object := range all {
		harness.Must(s, s.user.Delete(s.Context(), object))
		harness.Must(s, s.user.Patch(s.Context(), object, mergePatch(`{"metadata":{"finalizers":null}}`)))
		s.WaitGone(object)
	}
	s.label(s.name, map[string]string{"team": "shop"})
	program.Eventually(s, func() error { return s.try(ingress + "spec: {rules: [" + first + ", {}]}") })
	harness.Must(s, s.try(balancer))
}

// suggested applies what doctor suggests, which has the name of the test's policy.
func suggested(s *sandbox) {
	result := s.Command("doctor", "--suggest-policy")
	result.Want(s, 0, "shop.example", "myshop.example")
	path := filepath.Join(s.TempDir(), "policy.yaml")
	harness.Must(s, os.WriteFile(path, []byte(result.Stdout), 0o600))
	s.enforce("{}") // Applying would keep the other sections.
	harness.Must(s, s.Apply(s.Context(), path))
	s.waitPolicy("Ready=True/Warning")
	s.waitPolicy("Compliant=True")
	s.enforce(shopOnly)
}

// largestHosts gives the most domains that the CRD takes, with long names of eight depths, the large objects that the manual promises.
func largestHosts(s *sandbox) {
	s.installHostKinds()
	list := func(count int, item func(i int) string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = item(i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	domain := func(i int) string {
		return fmt.Sprintf("%s%s-%d.example", strings.Repeat("a.", i%8), strings.Repeat("d", 58), i)
	}
	tooMany := ingress + "metadata: {finalizers: [example.com/hold]}\nspec: {rules: " +
		list(1000, func(i int) string { return "{host: www." + domain(i) + "}" }) + "}"
	stored := s.object("too-many", tooMany)
	s.Put(stored)
	s.enforce("hosts: " + list(256, func(entry int) string {
		return fmt.Sprintf("{domains: %s, namespaceSelector: {matchExpressions: [{key: owner-%d, operator: DoesNotExist}, {key: %s, operator: In, values: [%s]}]}}",
			list(4, func(i int) string { return domain(4*entry + i) }), entry, corev1.LabelMetadataName, map[bool]string{true: "other", false: s.name}[entry == 255])
	}))
	for _, large := range []struct {
		manifest, item string
		count          int
	}{
		{ingress + "spec: {rules: %s}", "{host: www.%s}", 250},
		{httpRoute + "spec: {hostnames: %s}", "'*.%s'", 250},
		{ingressRoute + "spec: {routes: %s}", "{match: 'Host(`%s`) && PathPrefix(`/api`) && Method(`GET`)'}", 100},
	} {
		with := func(last int) error {
			return s.try(fmt.Sprintf(large.manifest, list(large.count, func(i int) string {
				return fmt.Sprintf(large.item, domain(map[bool]int{true: last, false: i}[i == large.count-1]))
			})))
		}
		if err := with(0); err != nil {
			s.Errorf("%.600s", err)
		}
		s.wantRefused(with(1023), "-1023.example")
	}

	if err := s.try(tooMany); err == nil || !strings.Contains(err.Error(), "cost limit exceeded") || !strings.Contains(err.Error(), "split it") {
		s.Errorf("an object beyond the cost limit gave %v", err)
	}
	harness.Must(s, s.tryPatch(stored, "", "metadata: {annotations: {note: hello}}"))
	harness.Must(s, s.user.Delete(s.Context(), stored))
	harness.Must(s, s.user.Patch(s.Context(), stored, mergePatch(`{"metadata":{"finalizers":null}}`)))
	s.WaitGone(stored)
}
