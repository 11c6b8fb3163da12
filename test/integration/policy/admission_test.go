//go:build integration

package policy_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const everySection = `
hosts: [{domains: [shop.example], namespaceSelector: {matchLabels: {team: shop}}}]
serviceTypes: [{types: [ExternalName], namespaceSelector: {matchLabels: {team: shop}}}]
externalIPs: {allow: [192.0.2.0/24], deny: [192.0.2.1/32]}
loadBalancerIPs: {allow: [192.0.2.0/24]}
loadBalancerStatus: {allow: [192.0.2.0/24]}
restrictedEndpoints: {networks: [10.244.0.0/16]}
protectedNamespaces: [ingress]
limitSecretReferences: {}
`

const (
	balancer     = service + "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}\n"
	badStatus    = "status: {loadBalancer: {ingress: [{ip: 198.51.100.1}]}}"
	badEndpoints = endpoints + "subsets: [{addresses: [{ip: 10.244.0.5}, {ip: 10.244.0.6}], ports: [{port: 80}]}]"
	badSlice     = slice + "addressType: IPv4\nendpoints: [{addresses: [10.244.0.5]}, {addresses: [10.244.0.6]}]\nports: [{port: 80}]"
	badPod       = pod + "spec: {containers: [{name: app, image: app, envFrom: [{secretRef: {name: root-key}}]}]}"
)

// refusals checks that each refusal names the value and a permission, and that this permission does exempt.
func refusals(s *sandbox) {
	stored := s.object("balancer", balancer)
	s.Put(stored, s.object("default", account))
	s.enforce(everySection)
	requests := []struct {
		send              func() error
		value, permission string
	}{
		{func() error { return s.try(exposed("192.0.2.1")) }, `"192.0.2.1"`, `service/externalips in the API group "network.openshift.io"`},
		{
			func() error {
				return s.try(balancer + `metadata: {annotations: {metallb.io/loadBalancerIPs: "192.0.2.9, a\nb"}}`)
			},
			`address "a\nb".`, "services/loadbalancerips",
		},
		{
			func() error {
				return s.tryPatch(stored, "status", "metadata: {annotations: {lbipam.cilium.io/ips: 198.51.100.1}}")
			},
			"198.51.100.1", "services/loadbalancerips",
		},
		{func() error { return s.tryPatch(stored, "status", badStatus) }, "198.51.100.1", "services/loadbalancerstatus"},
		{func() error { return s.try(badEndpoints) }, `"10.244.0.5", "10.244.0.6"`, "endpoints/restricted"},
		{func() error { return s.try(badSlice) }, "10.244.0.5", "endpointslices/restricted"},
		{func() error { return s.try(badPod) }, "root-key", "pods/unlistedsecrets"},
	}
	for _, request := range requests {
		s.wantRefused(request.send(), request.value, request.permission)
	}

	harness.Must(s, s.Apply(s.Context(), "../../../examples/policy/exemptions.yaml"))
	for _, role := range []string{"any-service-address", "restricted-endpoints", "unlisted-secrets"} {
		s.Put(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: role},
			Subjects:   []rbacv1.Subject{{Kind: "User", Name: s.name}}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		})
	}
	for _, request := range requests[4:] {
		program.Eventually(s, request.send)
	}
	// An address belongs to the whole cluster, so a right in one namespace is not enough.
	for _, request := range requests[:4] {
		s.wantRefused(request.send())
	}
	elsewhere := s.object("trial", badSlice)
	elsewhere.SetNamespace("default")
	s.wantRefused(s.user.Create(s.Context(), elsewhere, client.DryRunAll))

	s.bind(s.name, "any-service-address")
	for _, request := range requests[:4] {
		program.Eventually(s, request.send)
	}
}

func oldViolations(s *sandbox) {
	const spec = "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}], selector: {app: web}, "
	external := s.object("external", service+spec+"externalIPs: [198.51.100.1, 198.51.100.2]}")
	requested := s.object("requested", service+spec+"loadBalancerIP: 198.51.100.1}\nmetadata: {annotations: {metallb.io/loadBalancerIPs: 198.51.100.2}}")
	assigned := harness.LoadBalancer(s.name, "assigned", "", "198.51.100.1")
	points, sliced, running := s.object("points", badEndpoints), s.object("sliced", badSlice), s.object("running", badPod)
	all := []client.Object{external, requested, assigned, points, sliced, running}
	for _, object := range all {
		object.SetFinalizers([]string{"example.com/hold"})
	}
	s.Put(s.object("default", account+"secrets: [{name: listed}]"))
	s.Put(all...)
	s.enforce(everySection)

	type edit struct {
		object             client.Object
		subresource, patch string
		admitted           bool
	}
	const debugger = "spec: {ephemeralContainers: [{name: debug, image: app, envFrom: [{secretRef: {name: %s}}]}]}"
	edits := []edit{
		{external, "", "spec: {externalIPs: [198.51.100.2]}", true},
		{external, "", "spec: {externalIPs: [192.0.2.2], ports: [{port: 81}]}", true},
		{external, "", "spec: {externalIPs: [198.51.100.1, 198.51.100.3]}", false},
		{external, "status", "status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}", true},
		{requested, "", "spec: {loadBalancerIP: null}", true},
		{requested, "", "spec: {loadBalancerIP: 198.51.100.2}", false},
		{requested, "status", "status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}", true},
		{assigned, "status", "status: {loadBalancer: {ingress: null}}", true},
		{assigned, "status", "status: {loadBalancer: {ingress: [{ip: 198.51.100.1}, {ip: 198.51.100.2}]}}", false},
		{assigned, "status", "status: {loadBalancer: {ingress: [{hostname: lb.example}]}}", false},
		{assigned, "", "spec: {type: ClusterIP}", true},
		{points, "", "subsets: [{addresses: [{ip: 10.244.0.6}, {ip: 192.0.2.9}], ports: [{port: 80}]}]", true},
		{points, "", "subsets: null", true},
		{points, "", "subsets: [{addresses: [{ip: 10.244.0.5}], ports: [{port: 81}]}]", false},
		{points, "", "subsets: [{notReadyAddresses: [{ip: 10.244.0.7}], ports: [{port: 80}]}]", false},
		{sliced, "", "endpoints: [{addresses: [10.244.0.6]}, {addresses: [192.0.2.9]}]", true},
		{sliced, "", "{endpoints: null, ports: null}", true},
		{sliced, "", "ports: [{port: 81}]", false},
		{sliced, "", "endpoints: [{addresses: [10.244.0.7]}]", false},
		{sliced, "", "metadata: {labels: {kubernetes.io/service-name: other}}", false},
		{running, "ephemeralcontainers", fmt.Sprintf(debugger, "listed"), true},
		{running, "ephemeralcontainers", fmt.Sprintf(debugger, "root-key"), false},
	}
	for _, object := range all {
		edits = append(edits, edit{object, "", "metadata: {labels: {team: web}, annotations: {note: hello}}", true})
	}
	for _, object := range all[:3] {
		edits = append(edits, edit{object, "", "spec: {ports: [{port: 81}]}", false}, edit{object, "", "spec: {selector: {app: other}}", false})
	}
	for _, edit := range edits {
		err := s.tryPatch(edit.object, edit.subresource, edit.patch)
		if !edit.admitted {
			err = s.refusal(err)
		}
		if err != nil {
			s.Errorf("%s, patched with %s: %v", edit.object.GetName(), edit.patch, err)
		}
	}
	for _, object := range all {
		harness.Must(s, s.user.Delete(s.Context(), object))
		harness.Must(s, s.user.Patch(s.Context(), object, mergePatch(`{"metadata":{"finalizers":null}}`)))
		s.WaitGone(object)
	}
}

func protectedNamespaces(s *sandbox) {
	named := func(name string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	content := s.object("content", account)
	s.Put(named("leaving"), named("unprotected"), content)
	s.Delete(named("leaving"))
	s.enforce("protectedNamespaces: [leaving, " + s.name + "]")

	s.wantRefused(s.Client.Delete(s.Context(), named(s.name)), `namespace "`+s.name+`"`, "update exposurepolicies")
	s.Delete(named("unprotected"), content, named("leaving"))
}

// largest gives the largest policy that the CRD takes its most costly input, which must stay within CEL's cost limit.
func largest(s *sandbox) {
	const prefix = "2001:0db8:ffff:ffff:ffff:ffff"
	each := func(count int, format string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, 0x1000+i)
		}
		return strings.Join(items, ",")
	}
	ranges := fmt.Sprintf(`{allow: [%s, "2001:db8::/32"], deny: [%s]}`, each(255, `"`+prefix+`:aaaa:%x/128"`), each(256, `"`+prefix+`:bbbb:%x/128"`))
	s.enforce(fmt.Sprintf("{externalIPs: %s, loadBalancerIPs: %[1]s, restrictedEndpoints: {networks: [%s]}}", ranges, each(64, `"`+prefix+`:aaaa:%x/128"`)))

	const fine = "2001:db8:ffff:ffff:ffff:ffff:cccc:%x"
	for template, count := range map[string]struct {
		items  int
		format string
	}{
		service + "spec: {ports: [{port: 80}], externalIPs: [%s]}":               {100, `"` + fine + `"`},
		balancer + `metadata: {annotations: {metallb.io/loadBalancerIPs: "%s"}}`: {100, fine},
		endpoints + "subsets: [{addresses: [%s], ports: [{port: 80}]}]":          {1000, `{ip: "` + fine + `"}`},
		slice + "addressType: IPv6\nports: [{port: 80}]\nendpoints: [%s]":        {1000, `{addresses: ["` + fine + `"]}`},
	} {
		if err := s.try(fmt.Sprintf(template, each(count.items, count.format))); err != nil {
			s.Errorf("%.600s", err)
		}
		oneBad := each(count.items-1, count.format) + "," + strings.Replace(each(1, count.format), "cccc", "aaaa", 1)
		if count.items == 100 {
			oneBad = strings.Replace(oneBad, "aaaa", "bbbb", 1)
		}
		s.wantRefused(s.try(fmt.Sprintf(template, oneBad)), ":1000")
	}
}

func invalid(s *sandbox) {
	for spec, want := range map[string]string{
		"externalIPs: {allow: [192.0.2.0/33]}":                                                       "spec.externalIPs.allow[0]",
		"externalIPs: {deny: [192.0.2.1]}":                                                           "192.0.2.1/32",
		"loadBalancerIPs: {allow: [192.0.2.1/24]}":                                                   "host bits",
		`loadBalancerStatus: {allow: ["::ffff:192.0.2.0/120"]}`:                                      "must be a network",
		`restrictedEndpoints: {networks: ["10.0.0.0/8\") || true"]}`:                                 "must be a network",
		"restrictedEndpoints: {networks: []}":                                                        "at least 1",
		`protectedNamespaces: ["a\"] || true"]`:                                                      "spec.protectedNamespaces[0]",
		"externalIPs: {allow: [" + strings.Repeat("10.0.0.0/8,", 257) + "]}":                         "at most 256",
		"restrictedEndpoints: {networks: [" + strings.Repeat("10.0.0.0/8,", 65) + "]}":               "at most 64",
		"hosts: [" + strings.Repeat("{namespaceSelector: {}, domains: [a, b, c, d, e]},", 205) + "]": "at most 1024",
	} {
		if err := s.Client.Create(s.Context(), s.policy(spec)); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			s.Errorf("%.80s gave %v, want %q", spec, err, want)
		}
	}

	s.enforce("externalIPs: {}")
	s.apply(s.policy("limitSecretReferences: {namespaceSelector: {matchExpressions: [{key: tenant, operator: Near}]}}"))
	s.waitPolicy("Ready=False/InvalidSpec", "namespaceSelector")
	s.waitPolicy("Compliant=Unknown")
	s.wantRefused(s.try(exposed("192.0.2.2")))
}

func warn(s *sandbox) {
	s.Put(s.object("default", account))
	s.enforce(everySection)
	s.enforce(everySection + "action: Warn")
	for _, manifest := range []string{exposed("192.0.2.1"), badEndpoints, badSlice, badPod, ingress + "spec: {rules: [{}]}"} {
		harness.Must(s, s.try(manifest))
		if got := s.warnings.take(); !strings.Contains(got, `ExposurePolicy "warn"`) {
			s.Errorf("got the warnings %q for:\n%s", got, manifest)
		}
	}
	harness.Must(s, s.try(exposed("192.0.2.2")))
	if got := s.warnings.take(); strings.Contains(got, "ExposurePolicy") {
		s.Errorf("a permitted address gave %q", got)
	}
}
