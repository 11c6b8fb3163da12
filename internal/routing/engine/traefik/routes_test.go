package traefik_test

import (
	"maps"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

var ingress = enginetest.Ingress

func modelOf(spec v1alpha1.IngressControllerSpec, objects traffic.Objects) traffic.Model {
	controller := &v1alpha1.IngressController{Spec: spec}
	return traefik.Engine{}.Model(controller, traefik.Engine{}.Pod(controller, engine.Options{NginxAnnotations: true}), objects)
}

func wantAnswers(t *testing.T, model traffic.Model, want map[string]string) {
	t.Helper()
	for request, start := range want {
		if got := model.Answer(enginetest.Request(request)).String(); !strings.HasPrefix(got, start) {
			t.Errorf("%s is %s, want %s", request, got, start)
		}
	}
}

func TestAGuardThatTraefikCannotEnforceClosesItsPathsUntilThatIsAccepted(t *testing.T) {
	objects := enginetest.Objects(
		ingress("a/open", "h/ Prefix app", "s/ Prefix app", "theirs/ Prefix app"),
		ingress("a/waf", "h/waf Prefix app", "enable-modsecurity: true"), ingress("a/snippet", "h/snippet Prefix app", "configuration-snippet: deny all;"),
		ingress("a/server", "s/x Prefix app", "server-snippet: deny all;"), ingress("b/server", "theirs/x Prefix app", "server-snippet: deny all;"),
		ingress("a/cn", "cn/ Prefix app", "auth-tls-secret: a/ca", "auth-tls-match-cn: CN=ann"), ingress("b/crl", "crl/ Prefix app", "auth-tls-secret: b/ca"),
		ingress("a/pass", "p/ Prefix app", "ssl-passthrough: true", "auth-type: basic", "auth-secret: users"),
		ingress("a/pcre", "r/adm(?=in) Prefix app", "use-regex: true", "auth-url: http://auth/"), ingress("a/beside", "r/ Prefix app"),
		ingress("a/typo", "h/typo Prefix app", "whitelist-source-range: 192.0.2.0/33"),
	)
	objects.Secrets["b/ca"]["ca.crl"] = nil
	want := map[string]string{
		"http://h/": "served", "http://h/waf": "refused (503, by enable-modsecurity)", "http://h/snippet/x": "refused (503, by configuration-snippet)",
		"http://s/": "refused (503, by server-snippet)", "http://theirs/": "served", "https://cn/ certificate=a/ca": "refused (503, by auth-tls-match-cn)",
		"https://crl/ certificate=b/ca": "refused (503, by ca.crl)", "https://p/": "refused (503, by ssl-passthrough)",
		"http://r/admin": "refused (503, by use-regex)", "http://h/typo from=192.0.2.1": "refused (503, by whitelist-source-range)",
	}
	wantAnswers(t, modelOf(v1alpha1.IngressControllerSpec{}, objects), want)

	maps.Copy(want, map[string]string{"http://h/waf": "served", "http://h/snippet/x": "served", "https://crl/ certificate=b/ca": "served"})
	wantAnswers(t, modelOf(v1alpha1.IngressControllerSpec{
		AcceptIgnoredAnnotations: []string{"nginx.ingress.kubernetes.io/enable-modsecurity"},
		AcceptDifferences:        []string{"a/snippet:configuration-snippet", "b/crl:ca.crl", "a/open:server-snippet"},
	}, objects), want)
}

func TestALaterNamespaceTakesNoPathAndNoTLS(t *testing.T) {
	wantAnswers(t, modelOf(v1alpha1.IngressControllerSpec{}, enginetest.Objects(
		ingress("b/owner", "h/ Prefix app", "h/api Prefix api", "p/api Prefix api", "/ Prefix app"), ingress("a/all", "default admin"),
		ingress("a/late", "h/ Exact admin", "h/api Exact admin", "h/api ImplementationSpecific admin", "h/api/ Prefix admin"),
		ingress("a/pass", "p/ Prefix app", "ssl-passthrough: true"),
	)), map[string]string{
		"http://h/": "served by b/app", "http://h/api": "served by b/api", "http://h/api/": "served by b/api", "https://p/api": "served by b/api",
		"http://other/": "served by b/app",
	})
}

func TestAnEncodedSlashGetsRoundNoGuard(t *testing.T) {
	wantAnswers(t, modelOf(v1alpha1.IngressControllerSpec{}, enginetest.Objects(
		ingress("a/open", "h/ Prefix app"), ingress("a/admin", "h/admin Prefix app", "r/x/y Prefix app", "auth-url: http://auth/"),
		ingress("a/files", "r/[^/]+$ Prefix app", "use-regex: true"),
	)), map[string]string{
		"http://h/admin%2Fusers": "refused (401", "http://h/%2Fadmin/": "refused (401", "http://h/x/..%2Fadmin": "refused (400",
		"http://h/group%2Fproject": "served by a/app:80 as /group%2Fproject", "http://r/x%2fy": "refused (401",
	})
}

func TestAnIngressesTextStaysTextInTheFile(t *testing.T) {
	const realm = "{{ env \"HOME\" }} \u0085\u007f\ufffe \\{{{"
	file, _ := traefik.Routes(&traefik.Settings{}, enginetest.Objects(
		ingress("a/1", "h/ Prefix app", "auth-type: basic", "auth-secret: users", "auth-realm: "+realm)))
	var read struct {
		HTTP struct {
			Middlewares map[string]struct{ BasicAuth struct{ Realm string } }
		}
	}
	if err := yaml.Unmarshal(file, &read); err != nil || strings.Contains(string(file), "{{") {
		t.Fatalf("%v: %s", err, file)
	}
	for _, middleware := range read.HTTP.Middlewares {
		if middleware.BasicAuth.Realm == realm {
			return
		}
	}
	t.Errorf("the realm is lost: %s", file)
}

func TestAClientCannotSendTheAuthServicesHeadersWithUnderscores(t *testing.T) {
	file, _ := traefik.Routes(&traefik.Settings{}, enginetest.Objects(
		ingress("a/1", "h/ Prefix app", "auth-url: http://auth/", "auth-response-headers: X-Auth-User, Authorization")))
	if want := `{"x-auth_user":"","x_auth-user":"","x_auth_user":""}`; !strings.Contains(string(file), want) {
		t.Errorf("want %s in %s", want, file)
	}
}

// The sidecar reads neither, and the model does.
func TestTheFileDependsOnNoServiceAndNoConfigMap(t *testing.T) {
	settings := &traefik.Settings{Provider: map[string]string{"defaultbackendservice": "a/api", "globalallowedresponseheaders": "X-Added"}}
	objects := enginetest.Objects(
		ingress("a/1", "h/app Prefix app", "custom-headers: a/headers", "custom-http-errors: 404", "default-backend: api"),
		ingress("a/2", "p/ Prefix app", "ssl-passthrough: true"), ingress("a/3", "d/app Prefix app", "default admin"),
	)
	with, _ := traefik.Routes(settings, objects)
	objects.Services, objects.ConfigMaps = nil, nil
	if without, _ := traefik.Routes(settings, objects); string(with) != string(without) {
		t.Errorf("with them:\n%s\nwithout:\n%s", with, without)
	}
}

func TestARewriteLeavesNoEmptySegment(t *testing.T) {
	wantAnswers(t, modelOf(v1alpha1.IngressControllerSpec{}, enginetest.Objects(
		ingress("a/1", "h/api(.*) Prefix app", "rewrite-target: /$1"),
	)), map[string]string{
		"http://h/api/users": "served by a/app:80 as /users", "http://h/api/~/x": "served by a/app:80 as /~/x",
		"http://h/api../x": "unknown, because Traefik 3.7.7",
	})
}

func TestAfterAMoveToTraefiksAnnotationsAGuardOfNginxsClosesItsPaths(t *testing.T) {
	controller := &v1alpha1.IngressController{Spec: v1alpha1.IngressControllerSpec{
		NginxCompatibility: new(false), AcceptDifferences: []string{"a/accepted:auth-url", "a/compared:opens:auth-url"},
	}}
	const guard = "auth-url: http://auth/"
	model := traefik.Engine{}.Model(controller, traefik.Engine{}.Pod(controller, engine.Options{}), enginetest.Objects(
		ingress("a/open", "h/ Prefix app", "h/late/open Prefix app"), ingress("a/late", "h/late Prefix admin", guard),
		ingress("a/accepted", "h/accepted Prefix api", guard), ingress("a/compared", "h/compared Prefix api", guard),
	))
	wantAnswers(t, model, map[string]string{
		"http://h/": "served", "http://h/late/open": "served", "http://h/accepted": "served by a/api", "http://h/compared": "served by a/api",
	})
	if got := model.Answer(enginetest.Request("https://h/late/x")); got.Likely != traffic.Refused {
		t.Errorf("got %+v", got)
	}
}

// Otherwise a tenant could keep every new pod from starting.
func TestAPodsStartWaitsForNoServiceThatTheProviderMayLeaveOut(t *testing.T) {
	file, _ := traefik.Routes(&traefik.Settings{}, enginetest.Objects(
		ingress("a/1", "h/ Prefix app", "auth-type: basic", "auth-secret: users", "auth-secret-type: unheard-of")))
	if !strings.Contains(string(file), `"errors":{"status":["599"],"service":"unavailable-service@`) {
		t.Errorf("the file is %s", file)
	}
}

func TestUnderTraefiksAnnotationsAPathStaysWithItsHolder(t *testing.T) {
	const priority = "traefik.ingress.kubernetes.io/router.priority: 900"
	controller := &v1alpha1.IngressController{Spec: v1alpha1.IngressControllerSpec{NginxCompatibility: new(false)}}
	pod, objects := traefik.Engine{}.Pod(controller, engine.Options{}), enginetest.Objects(
		ingress("a/site", "h/ Prefix app", "tie/ Prefix app", "down/ Prefix gone", "exact/x Exact app", "closed/ Prefix app"),
		ingress("a/admin", "h/admin Prefix admin"), ingress("c/any", "/.well-known/acme-challenge Prefix api"),
		ingress("b/high", "h/ Prefix api", "exact/x Prefix api", priority), ingress("b/equal", "tie/ Prefix api", "down/ Prefix api", "canary: true"),
		ingress("b/guarded", "closed/ Prefix api", "auth-url: http://auth/"),
	)
	// Before there is a record, whoever serves keeps its path.
	wantAnswers(t, traefik.Engine{}.Model(controller, pod, objects), map[string]string{
		"http://h/": "served by b/api", "http://tie/": "served by a/app", "http://down/": "served by b/api",
	})
	pod.ConfigMaps[controller.WorkloadName()+traefik.HoldersSuffix] = traefik.HoldersData(map[string]string{"h/": "a", "tie/": "b"})
	wantAnswers(t, traefik.Engine{}.Model(controller, pod, objects), map[string]string{
		"https://h/": "served by a/app", "http://h/admin/x": "served by a/admin", "http://h/.well-known/acme-challenge/t": "served by c/api",
		"http://tie/": "served by b/api", "http://down/": "refused (503", "http://closed/": "served by a/app",
		"http://exact/x": "served by a/app", "http://exact/x/y": "served by b/api",
	})
}

func TestARecordThatNoConfigMapCanHoldIsNotWritten(t *testing.T) {
	if data := traefik.HoldersData(map[string]string{"h/" + strings.Repeat("&", 200<<10): "a"}); data != nil { // JSON has six bytes for each.
		t.Errorf("got %d bytes", len(data["holders.json"]))
	}
}
