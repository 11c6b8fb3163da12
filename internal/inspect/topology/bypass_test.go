package topology_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOtherWaysToThePodsLeaveNothingShown(t *testing.T) {
	const (
		list    = "nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8"
		alb     = "alb.ingress.kubernetes.io/scheme: internet-facing"
		backend = `{apiVersion: v1, kind: Service, metadata: {name: app, namespace: shop}, spec: {selector: {app: shop}, ports: [{port: 80}]}}`
	)
	direct := func(address, ports string) string {
		return strings.Replace(balancer("direct", "shop", address, "", ports), "namespace: edge", "namespace: shop", 1)
	}
	front := func(name, port string) string {
		return strings.NewReplacer("name: app, namespace: shop", "name: front, namespace: edge", "ingressClassName: web", "ingressClassName: alb",
			"host: "+host, fmt.Sprintf("host: %q", name), "name: app, port: {number: 80}", "name: inside, port: {number: "+port+"}").Replace(app("", alb))
	}
	other := func(name, annotations string) string {
		return strings.NewReplacer("name: app, namespace", "name: another, namespace", host, fmt.Sprintf("%q", name)).Replace(app("10.0.0.1", annotations))
	}
	chart := `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: more, namespace: other}, spec: {chart: {spec: {chart: %s}}}}`
	tunnel := workload("Deployment", "tunnel", "image: cloudflare/cloudflared:2025.1.0", "")
	for name, test := range map[string]struct {
		more []string
		want string
	}{
		"nothing":                          {nil, "internal yes"},
		"an ALB before the controller":     {[]string{front("", "80")}, "public unknown"},
		"one for a wildcard":               {[]string{front("*.example", "80")}, "public unknown"},
		"one for another name":             {[]string{front("other.example", "80")}, "internal yes"},
		"one to the controller's metrics":  {[]string{front("", "10254")}, "internal yes"},
		"the backend's load balancer":      {[]string{direct(public, web)}, "unknown unknown"},
		"its private one":                  {[]string{direct("{ip: 10.0.0.2}", web)}, "internal unknown"},
		"one for another port of its pods": {[]string{direct(public, "ports: [{port: 22}]")}, "internal yes"},
		"the same rule, of unknown age":    {[]string{other(host, "")}, "internal unknown"},
		"a release in a StatefulSet":       {[]string{strings.Replace(nginx("b"), "Deployment", "StatefulSet", 1)}, "unknown unknown"},
		"a release in a chart":             {[]string{fmt.Sprintf(chart, "ingress-nginx")}, "unknown unknown"},
		"another chart":                    {[]string{fmt.Sprintf(chart, "redis")}, "internal yes"},
		"a selector that is not set":       {[]string{balancer("more", `"${APP}"`, public, "", web)}, "unknown unknown"},
		"a release with a variable":        {[]string{strings.Replace(nginx("b", "--controller-class=b"), "tier: edge", `tier: "${TIER}"`, 1)}, "unknown unknown"},
		"a tunnel that no name shows":      {[]string{tunnel}, "unknown yes"},
		"one that another name shows":      {[]string{tunnel, other("other.example", "portico.dev/target: a.cfargotunnel.com")}, "internal yes"},
		"one that a wildcard shows":        {[]string{other("*.example", "portico.dev/target: a.cfargotunnel.com")}, "unknown unknown"},
	} {
		inside := balancer("inside", "a", private, "", "externalTrafficPolicy: Local, ports: [{port: 80}, {port: 10254}]")
		if got := judged(t, append(slices.Clip(test.more), class(standard), nginx("a"), inside, backend, app("10.0.0.1", list))...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatTheControllerSeesMustBeShown(t *testing.T) {
	const list = "nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8"
	node := func(id string) string {
		return `{apiVersion: v1, kind: Node, metadata: {name: a}, spec: {providerID: "` + id + `"}}`
	}
	edge, inside := nginx("a", "--configmap=edge/settings"), balancer("edge", "a", private, "", local)
	for name, test := range map[string]struct {
		objects     []string
		annotations string
		want        string
	}{
		"a classic ELB":          {[]string{edge, settings(""), balancer("edge", "a", named, "", local), node("aws:///a/i-1")}, list, "public no"},
		"an address on AWS":      {[]string{edge, settings(""), inside, node("aws:///a/i-1")}, list, "internal unknown"},
		"a cloud with a proxy":   {[]string{edge, settings(""), inside, node("hcloud://1")}, list, "internal unknown"},
		"k3s":                    {[]string{edge, settings(""), inside, node("k3s://a")}, list, "internal yes"},
		"a setting that is open": {[]string{edge, settings(`use-forwarded-headers: "${TRUST}"`), inside}, list, "internal unknown"},
		"a target that is open":  {[]string{edge, settings(""), inside}, list + `, portico.dev/target: "${ADDRESS}"`, "unknown yes"},
		"PROXY on a host port": {
			[]string{strings.Replace(edge, "Port: 80", "Port: 80, hostPort: 80", 1), settings(`use-proxy-protocol: "true"`)}, list, "unknown unknown",
		},
	} {
		if got := judged(t, append(test.objects, class(standard), app("10.0.0.1", test.annotations))...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// judged returns the exposure of the Ingress app, and whether its first guard is in force.
func judged(t *testing.T, objects ...string) string {
	t.Helper()
	model := build(t, objects...)
	for _, claim := range model.Name(host).Claims {
		if claim.Object.Name == "app" {
			return fmt.Sprint(model.Verdict(claim).Exposure, " ", model.Guards(claim, claim.Rules[0], "", "")[0].InForce)
		}
	}
	return "no claim"
}

func TestACrowdedHostIsJudgedOnlyForOneURL(t *testing.T) {
	var paths strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&paths, "{path: /%d, pathType: Exact, backend: {service: {name: app, port: {number: 80}}}}, ", i)
	}
	ingress := strings.Replace(app("", "nginx.ingress.kubernetes.io/auth-url: https://sso.example"), "paths: [", "paths: ["+paths.String(), 1)
	model := build(t, class(standard), nginx("a"), ingress)
	claim := model.Name(host).Claims[0]
	for path, want := range map[string]string{"": "unidentified auth-url unknown", "/0": "external-auth sso.example yes"} {
		if got := model.Guards(claim, claim.Rules[0], host, path); len(got) != 1 || fmt.Sprint(got[0], " ", got[0].InForce) != want {
			t.Errorf("for %q, got %+v, want %s", path, got, want)
		}
	}
}
