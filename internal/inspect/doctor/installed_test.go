package doctor_test

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
)

// with fills the places of testdata/installed.yaml.
type with map[string]string

// installedCase wants one finding, or with an empty want none.
type installedCase struct {
	with with
	want string
}

var (
	installedCases = slices.Concat(nginxCases, traefikCases, routeCases, guardCases, balancerCases, announcementCases, podCases)

	sound = with{
		"CLASS": "k8s.io/ingress-nginx", "IMAGE": "registry.example/ingress-nginx/controller:v1.13.0", "HOSTNETWORK": "false",
		"ARGS":   "/nginx-ingress-controller, --configmap=net/front, --http-port=8000, --https-port=8443",
		"POLICY": "Local", "HTTP": "http", "HTTPS": "https", "ADDRESS": "203.0.113.7",
		"PATH": "/", "TYPE": "Prefix", "PORT": "port: 80, targetPort: 3000", "READY": "true", "KIND": "Deployment",
	}
	shorthand = strings.NewReplacer(
		"N/", "nginx.ingress.kubernetes.io/", "T/", "traefik.ingress.kubernetes.io/", "AWS-", "service.beta.kubernetes.io/aws-load-balancer-")
	// besideThePoint has the codes that every ingress-nginx gets, and those of other checks that some cases bring along.
	besideThePoint = doctor.Suppression{Codes: []doctor.Code{
		doctor.NginxInUse, doctor.NginxAnnotation, doctor.NginxAccessControl, doctor.CertificateMissing, doctor.NoReadyEndpoints,
	}}
)

func (w with) onTraefik() with {
	all := with{
		"CLASS": "traefik.io/ingress-controller", "IMAGE": "registry.example/traefik:v3.7.1",
		"ARGS": "--providers.kubernetesingress, --providers.kubernetescrd, '--entryPoints.web.address=:8000', " +
			"'--entryPoints.websecure.address=:8443', --entryPoints.websecure.http.tls=true",
	}
	maps.Copy(all, w)
	return all
}

func (w with) text(t *testing.T) string {
	text, err := os.ReadFile("testdata/installed.yaml")
	must(t, err)
	return regexp.MustCompile(`<[A-Z]+>`).ReplaceAllStringFunc(string(text), func(place string) string {
		name := strings.Trim(place, "<>")
		return shorthand.Replace(cmp.Or(w[name], sound[name]))
	})
}

func TestWhatOthersInstalled(t *testing.T) {
	for _, test := range installedCases {
		t.Run(cmp.Or(strings.Split(test.want, " ")[0], "Clean"), func(t *testing.T) {
			t.Parallel()
			wanted := slices.DeleteFunc([]string{shorthand.Replace(test.want)}, func(one string) bool { return one == "" })
			for _, from := range []doctor.Source{asCluster(test.with.text(t)), asFiles(test.with.text(t))} {
				want(t, diagnose(t, from, besideThePoint), wanted...)
			}
			if t.Failed() {
				t.Log(test.with)
			}
		})
	}
}

func TestAValueThatTheFilesLeaveOpenIsNotJudged(t *testing.T) {
	for _, open := range []with{
		{"ANNOTATIONS": "N/whitelist-source-range: '${LAN}'"},
		{"SETTINGS": "use-proxy-protocol: '${PROXY}'", "BALANCER": "AWS-proxy-protocol: '*'"},
		{"BALANCER": "metallb.io/address-pool: '${POOL}'", "MORE": pool + advertisement("L2", "")},
	} {
		if report := diagnose(t, asFiles(open.text(t)), besideThePoint); len(report.Findings) > 0 {
			t.Errorf("%v: got %v", open, report.Findings)
		}
	}
}

func TestTheNetworksKindsAreOptional(t *testing.T) {
	text := with{"ONE": excluded, "BALANCER": fromPool, "MORE": networkPolicy("docs", "")}.text(t)
	server, from := inCluster(t, text)
	want(t, diagnose(t, from, besideThePoint), "AddressNotAnnounced", "NetworkPolicyBlocks")

	server.Forbid("nodes")
	server.Forbid("networkpolicies")
	report := diagnose(t, from, besideThePoint)
	want(t, report)
	for _, kind := range []string{"Nodes", "NetworkPolicies"} {
		if !slices.ContainsFunc(report.Skipped, func(gap doctor.Gap) bool { return strings.Contains(gap.Cause, "you may not list "+kind) }) {
			t.Errorf("%s are not among %v", kind, report.Skipped)
		}
	}
}

func TestAnIngressThatItsControllerDoesNotWatch(t *testing.T) {
	for flags, wanted := range map[string][]string{
		"--watch-namespace=docs": nil,
		"--watch-namespace=shop": {"IngressNotWatched Ingress/docs/rival: Deployment/net/front has its class"},
	} {
		// The other Ingress has an address, so something serves it.
		text := with{"FLAGS": flags, "MORE": rival("", "/new", "Prefix")}.text(t)
		want(t, diagnose(t, asCluster(text), besideThePoint), wanted...)
	}
}

func TestARoleWithOnlyTheNeededRightsMissesNothing(t *testing.T) {
	server, from := inCluster(t, with{"ANNOTATIONS": allowList, "BALANCER": fromPool, "MORE": networkPolicy("docs", "")}.text(t))
	suppression := besideThePoint
	suppression.OptionalRights = true
	for _, resource := range []string{"configmaps", "pods", "statefulsets", "daemonsets", "namespaces", "nodes", "networkpolicies"} {
		server.Forbid(resource)
		if report := doctor.Diagnose(doctor.Read(t.Context(), from, time.Time{}), suppression); len(report.NotChecked) > 0 {
			t.Errorf("without %s, got %v", resource, report.NotChecked)
		}
	}
}
