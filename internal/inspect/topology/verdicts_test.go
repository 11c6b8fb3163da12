package topology_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	aws      = "service.beta.kubernetes.io/aws-load-balancer-"
	gke      = "networking.gke.io/load-balancer-type: Internal"
	standard = "k8s.io/ingress-nginx"
	traefik  = "traefik.io/ingress-controller"
	private  = "{ip: 10.0.0.1}"
	public   = "{ip: 203.0.113.1}"
	named    = "{hostname: lb.cloud.example}"
	local    = "externalTrafficPolicy: Local, " + web
)

func TestTheExposureOfAService(t *testing.T) {
	for name, test := range map[string]struct {
		annotations, address string
		want                 topology.Exposure
	}{
		"AWS's own controller reads no scheme": {aws + "type: nlb, " + aws + "scheme: internal", named, topology.Public},
		"the other prefers it":                 {aws + "type: external, " + aws + "scheme: internet-facing, " + aws + `internal: "true"`, named, topology.Public},
		"and makes it internal":                {aws + "type: external, " + aws + "scheme: internal", named, topology.Internal},
		"another cloud's annotation":           {gke + ", " + aws + "type: external, " + aws + "scheme: internet-facing", named, topology.Public},
		"two clouds that disagree":             {gke + ", " + aws + `proxy-protocol: "*"`, "", topology.Unknown},
		"two clouds that agree":                {gke + ", " + aws + `internal: "true"`, "", topology.Internal},
		"a name on a cloud that gives IPs":     {gke, named, topology.Unknown},
		"a stray annotation":                   {aws + "type: nlb", private, topology.Internal},
		"nothing":                              {"", named, topology.Unknown},
	} {
		if got := build(t, balancer("a", "a", test.address, test.annotations, web)).Ways()[0]; got.Exposure != test.want {
			t.Errorf("%s: got %+v, want %s", name, got.Verdict, test.want)
		}
	}
}

func TestEveryWayToThePodsCounts(t *testing.T) {
	inside, own := balancer("inside", "a", private, "", web), app("10.0.0.1", "")
	twoPorts := workload("Deployment", "a", "image: "+traefikImage+
		`, args: [--providers.kubernetesingress, "--entrypoints.lan.address=:80", "--entrypoints.wan.address=:81"]`, "")
	wan := balancer("outside", "a", public, "", "ports: [{port: 80, targetPort: 81}]")
	other := func(annotations string) string {
		return strings.NewReplacer("name: app, namespace", "name: other, namespace", host, "other.example").Replace(app("10.0.0.1", annotations))
	}
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"one private Service":     {[]string{class(standard), nginx("a"), inside, own}, "internal"},
		"no Service in the files": {[]string{class(standard), own}, "unknown: the controller's Services are not known"},
		"a public one beside it":  {[]string{class(standard), inside, balancer("outside", "a", public, "", web), own}, "public: Service/edge/outside leads to"},
		"one that has no address": {[]string{class(standard), inside, balancer("outside", "a", "", "", web), own}, "unknown: Service/edge/outside"},
		"a second release":        {[]string{class(standard), nginx("a"), nginx("b"), inside, balancer("outside", "b", public, "", web), own}, "public"},
		"a release of its own": {
			[]string{class(standard), nginx("a"), nginx("b", "--controller-class=b"), inside, balancer("b", "b", public, "", web), own}, "internal",
		},
		"public metrics":          {[]string{class(standard), nginx("a"), inside, balancer("b", "a", public, "", "ports: [{port: 10254}]"), own}, "internal"},
		"a port that may be HTTP": {[]string{class("example.org/proxy"), inside, balancer("b", "a", public, "", "ports: [{port: 8080}]"), own}, "unknown"},
		"a host port": {
			[]string{class(standard), strings.Replace(nginx("a"), "Port: 80", "Port: 80, hostPort: 80", 1), inside, own}, "unknown: its controller has the host port 80",
		},
		"all of Traefik's ports": {[]string{class(traefik), twoPorts, inside, wan, own}, "public"},
		"one of Traefik's ports": {
			[]string{class(traefik), twoPorts, inside, wan, app("10.0.0.1", "traefik.ingress.kubernetes.io/router.entrypoints: lan")}, "internal",
		},
		"a tunnel": {
			[]string{class(standard), inside, app("10.0.0.1", "portico.dev/target: 1f2e.cfargotunnel.com")}, "public: 1f2e.cfargotunnel.com is a tunnel",
		},
		"another name's tunnel":     {[]string{class(standard), inside, own, other("portico.dev/target: 1f2e.cfargotunnel.com")}, "internal"},
		"another name's forward":    {[]string{class(standard), inside, own, other("portico.dev/target: 203.0.113.9")}, "unknown: other.example reaches the same"},
		"an internet-facing ALB":    {[]string{class("ingress.k8s.aws/alb"), app("", "alb.ingress.kubernetes.io/scheme: internet-facing")}, "public"},
		"an ALB that may be inside": {[]string{class("ingress.k8s.aws/alb"), app("", "alb.ingress.kubernetes.io/scheme: internal")}, "unknown"},
	} {
		model := build(t, test.objects...)
		got := model.Verdict(model.Name(host).Claims[0])
		if !strings.HasPrefix(string(got.Exposure)+": "+got.Reason, test.want) {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
		if way := model.Ways()[0]; way.Reason != got.Reason {
			t.Errorf("%s: Ways says %q, and Verdict %q", name, way.Reason, got.Reason)
		}
	}
}

func TestAServiceIsAsOpenAsItsPods(t *testing.T) {
	const metalLB, office = "metallb.io/address-pool: lan", "loadBalancerSourceRanges: [198.51.100.0/24], "
	inside := balancer("inside", "a", private, metalLB, office+web)
	for other, want := range map[string]string{
		balancer("other", "b", public, "", web):                                                 "internal [198.51.100.0/24]",
		balancer("other", "a", public, "", "ports: [{port: 81}]"):                               "internal [198.51.100.0/24]",
		balancer("other", "a", public, "", web):                                                 "public []",
		balancer("other", "a, tier: edge", public, "", "ports: [{port: 8080, targetPort: 80}]"): "public []",
		balancer("other", "a", public, metalLB, office+web):                                     "public [198.51.100.0/24]",
		balancer("other", "a", public, metalLB, "loadBalancerSourceRanges: [0.0.0.0/0], "+web):  "public []",
	} {
		if got := build(t, inside, other).Ways()[0]; fmt.Sprint(got.Exposure, " ", got.SourceRanges) != want {
			t.Errorf("beside %s: got %+v, want %s", other, got.Verdict, want)
		}
	}
}

func TestGuards(t *testing.T) {
	const (
		ours     = "nginx.ingress.kubernetes.io/"
		list     = ours + "whitelist-source-range: 192.0.2.0/24"
		old      = "ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24"
		password = ours + "auth-type: basic, " + ours + "auth-secret: users"
		allows   = "allow-list 192.0.2.0/24: "
	)
	edge := balancer("edge", "a", public, "", local)
	withNginx := func(data, service string, flags ...string) []string {
		return []string{class(standard), nginx("a", append(flags, "--configmap=edge/settings")...), settings(data), service}
	}
	usual := withNginx("", edge)
	managed := func(fields string) []string {
		return []string{
			`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: web}, spec: {namespace: edge, engine: Traefik, ` + fields + `}}`,
			strings.Replace(balancer("portico-web", "a", public, "", local), "app: a", "portico.dev/ingress-controller: web", 1),
		}
	}
	for name, test := range map[string]struct {
		objects     []string
		annotations string
		want        []string
	}{
		"none":                 {usual, "", nil},
		"an allow-list":        {usual, list, []string{allows + "yes"}},
		"from the ConfigMap":   {withNginx("whitelist-source-range: 192.0.2.0/24", edge), "", []string{allows + "yes"}},
		"never read by nginx":  {usual, ours + "blacklist-source-range: 192.0.2.0/28", nil},
		"with a hole":          {usual, list + ", " + ours + "denylist-source-range: 192.0.2.0/28", []string{allows + "yes", "deny-list 192.0.2.0/28: yes"}},
		"for everyone":         {usual, ours + "whitelist-source-range: 0.0.0.0/0", []string{"allow-list 0.0.0.0/0: no"}},
		"for both families":    {usual, ours + `whitelist-source-range: "0.0.0.0/0,::/0"`, []string{"allow-list 0.0.0.0/0, ::/0: no it has a range"}},
		"an old prefix":        {usual, old, []string{allows + "no its controller ignores ingress.kubernetes.io/"}},
		"that a flag names":    {withNginx("", edge, "--annotations-prefix=ingress.kubernetes.io"), old, []string{allows + "yes"}},
		"in place of the new":  {withNginx("", edge, "--annotations-prefix=ingress.kubernetes.io"), list, []string{allows + "no"}},
		"the nodes' addresses": {withNginx("", balancer("edge", "a", public, "", web)), list, []string{allows + "no it does not judge the client"}},
		"by a second Service":  {append(withNginx("", edge), balancer("more", "a", private, "", web)), list, []string{allows + "no it does not judge"}},
		"a PROXY header": {
			withNginx(`use-proxy-protocol: "true"`, balancer("edge", "a", named, aws+`proxy-protocol: "*"`, web)), list, []string{allows + "yes"},
		},
		"anyone's header":  {withNginx(`use-forwarded-headers: "true"`, edge), list, []string{allows + "no the controller takes"}},
		"a proxy's header": {withNginx(`use-forwarded-headers: "true", proxy-real-ip-cidr: 10.9.0.0/16`, edge), list, []string{allows + "yes"}},
		"a tunnel":         {usual, list + ", portico.dev/target: a.cfargotunnel.com", []string{allows + "unknown the tunnel"}},
		"a snippet":        {usual, list + ", " + ours + "configuration-snippet: allow all;", []string{allows + "unknown configuration-snippet"}},
		"TLS that is passed": {
			withNginx("", edge, "--enable-ssl-passthrough"), list + ", " + ours + `ssl-passthrough: "true"`, []string{allows + "no over HTTPS"},
		},
		"no workload":        {[]string{class(standard), edge}, list, []string{allows + "unknown its controller's flags"}},
		"no ConfigMap":       {slices.Delete(withNginx("", edge), 2, 3), list, []string{allows + "unknown ConfigMap/edge/settings"}},
		"another controller": {[]string{class("example.org/proxy"), edge}, old, []string{allows + "unknown"}},
		"Traefik":            {[]string{class(traefik), edge}, list, []string{allows + "no its controller ignores"}},
		"Traefik as nginx":   {managed("nginxCompatibility: true"), list, []string{allows + "yes"}},
		"a password too":     {usual, list + ", " + password, []string{allows + "yes", "password shop/users: yes"}},
		"a password instead": {
			usual, list + ", " + password + ", " + ours + "satisfy: any", []string{"any-of allow-list 192.0.2.0/24, password shop/users: yes"},
		},
		"a log-in":             {usual, ours + `auth-url: "https://sso.example/check?token=hush"`, []string{"external-auth sso.example: yes"}},
		"a release without it": {append(withNginx("", edge), nginx("b", "--annotations-prefix=b")), password, []string{"password shop/users: no"}},
	} {
		model := build(t, append(slices.Clip(test.objects), app("203.0.113.1", test.annotations))...)
		claim := model.Name(host).Claims[0]
		var got []string
		for _, guard := range model.Guards(claim, claim.Rules[0], "", "") {
			got = append(got, fmt.Sprintf("%s: %s %s", guard, guard.InForce, guard.Reason))
		}
		if !slices.EqualFunc(got, test.want, strings.HasPrefix) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// BenchmarkWays judges 5,000 Ingresses of one controller, each with an allow-list.
func BenchmarkWays(b *testing.B) {
	objects := []string{class(standard), nginx("a"), balancer("edge", "a", public, "", local)}
	for i := range 5000 {
		objects = append(objects, strings.NewReplacer("name: app, namespace", fmt.Sprintf("name: app-%d, namespace", i), host, fmt.Sprint(i, ".example")).
			Replace(app("203.0.113.1", "nginx.ingress.kubernetes.io/whitelist-source-range: 192.0.2.0/24")))
	}
	model := build(b, objects...)
	for b.Loop() {
		for _, way := range model.Ways() {
			if guards := model.Guards(way.Claim, way.Claim.Rules[0], "", ""); len(guards) != 1 {
				b.Fatal(guards)
			}
		}
	}
}

func TestAGuardMayLeaveOutAPath(t *testing.T) {
	ingress := strings.Replace(app("", "nginx.ingress.kubernetes.io/auth-url: https://sso.example"), "path: /,", "path: /open,", 1)
	for exempt, guards := range map[string]int{"/open": 0, "/other": 1} {
		model := build(t, class(standard), nginx("a", "--configmap=edge/settings"), settings("no-auth-locations: "+exempt), ingress)
		claim := model.Name(host).Claims[0]
		if got := model.Guards(claim, claim.Rules[0], host, "/open/x"); len(got) != guards {
			t.Errorf("with %s exempt, got %v", exempt, got)
		}
	}
}

func TestAChartThatWasNotRenderedMayOpenThePods(t *testing.T) {
	for namespace, want := range map[string]topology.Exposure{"edge": topology.Unknown, "shop": topology.Internal} {
		model := build(t, class(standard), balancer("inside", "a", private, "", web), app("10.0.0.1", ""),
			`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: more, namespace: `+namespace+`}, spec: {chart: {spec: {chart: more}}}}`)
		if got := model.Verdict(model.Name(host).Claims[0]); got.Exposure != want {
			t.Errorf("with a chart in %s, got %+v", namespace, got)
		}
	}
}

func TestWorkloadsThatMayNotBeListedLeaveItUnknown(t *testing.T) {
	server := apiserver.New(t)
	server.Apply(strings.Join([]string{
		class(standard), nginx("a"), balancer("inside", "a", private, "", local), app("10.0.0.1", "nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8"),
	}, "\n---\n"))
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	program.Must(t, err)
	for _, want := range []string{"internal yes", "unknown unknown"} {
		model := doctor.Read(t.Context(), doctor.Source{Store: store.OfCluster(cluster)}, time.Time{}).Topology()
		claim := model.Name(host).Claims[0]
		if got := fmt.Sprint(model.Verdict(claim).Exposure, " ", model.Guards(claim, claim.Rules[0], "", "")[0].InForce); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		server.Forbid("daemonsets")
	}
}
