package externaldns

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
)

const onAWS = "--source=ingress --policy=sync --provider=aws "

// withFiles mounts the Secret files at /etc/kubernetes, and runs as the service account one.
func withFiles(t *testing.T, args, env string) appsv1.Deployment {
	t.Helper()
	made := deployment(t, args, "{volumeMounts: [{name: files, mountPath: /etc/kubernetes}], env: ["+env+"]}")
	pod := &made.Spec.Template
	pod.Spec.Volumes = []corev1.Volume{{Name: "files", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "files"}}}}
	pod.Spec.ServiceAccountName, pod.Labels = "one", map[string]string{"app": "dns", "azure.workload.identity/use": "true"}
	return made
}

func listAccount(target *v1alpha1.DNSTarget, _ backend.References) ([]backend.HostedZone, error) {
	if target.Spec.Route53.ZoneType == v1alpha1.ZonePublic {
		return []backend.HostedZone{{Name: "shop.example", ID: "Z1"}, {Name: "blog.example", ID: "Z2"}}, nil
	}
	return []backend.HostedZone{{Name: "in.shop.example", ID: "Z3"}, {Name: "twice.example", ID: "Z5"}, {Name: "twice.example", ID: "Z4"}}, nil
}

func TestZonesBecomeTargets(t *testing.T) {
	for args, want := range map[string]string{
		"--aws-zone-type=public":                                  `[{spec: {ttl: 5m0s, domains: [blog.example, shop.example], route53: {zoneIDs: null}}}]`,
		"--domain-filter=blog.example":                            `[{spec: {domains: [blog.example], route53: {zoneType: Public}}}]`,
		"--zone-id-filter=/hostedzone/Z3":                         `[{spec: {domains: [in.shop.example], route53: {zoneType: Private, zoneIDs: [Z3]}}}]`,
		"--domain-filter=in.shop.example":                         `[{spec: {route53: {zoneType: Private}}}]`,
		"--domain-filter=in.shop.example --aws-zone-match-parent": `[{spec: {domains: [in.shop.example], route53: {zoneType: Public}}}, {}]`,
		"--domain-filter=shop.example": `[{metadata: {name: lan-public}, spec: {domains: [shop.example]}},
  {metadata: {name: lan-private}, spec: {domains: [in.shop.example], route53: {zoneType: Private}}}]`,
		"--domain-filter=twice.example": `[{metadata: {name: lan-private}, spec: {route53: {zoneIDs: [Z4]}}},
  {metadata: {name: lan-private-2}, spec: {route53: {zoneIDs: [Z5]}}}]`,
	} {
		t.Run(args, func(t *testing.T) {
			wantFields(t, run(t, Options{ListZones: listAccount}, deployment(t, onAWS+args, ""))[0].Objects(), want)
		})
	}
}

func TestZonesThatCannotBeListed(t *testing.T) {
	var asked int
	options := Options{ListZones: func(*v1alpha1.DNSTarget, backend.References) ([]backend.HostedZone, error) {
		asked++
		return nil, errors.New("denied")
	}}
	run(t, options, deployment(t, onAWS+"--domain-filter=shop.example --aws-zone-type=public", ""))
	elsewhere := run(t, options, deployment(t, onAWS, `env: [{name: AWS_ENDPOINT_URL, value: "https://dns.example"}]`))[0]
	if wantNote(t, elsewhere, Failed, "", "endpoint needs secretRef"); asked > 0 {
		t.Error("zones were listed without need, or with one's own identity at another endpoint")
	}
	wantNote(t, run(t, options, deployment(t, onAWS, ""))[0], Failed, "", "denied); name them with --domain")
	both := run(t, options, deployment(t, onAWS+"--domain-filter=shop.example", ""))[0]
	wantFields(t, both.Objects(), `[{spec: {route53: {zoneType: Public}}}, {spec: {route53: {zoneType: Private}}}]`)
	wantNote(t, both, ToDo, "", "Delete the one")
}

func TestCredentialsInFiles(t *testing.T) {
	var listedWith backend.References
	options := Options{ListZones: func(target *v1alpha1.DNSTarget, references backend.References) ([]backend.HostedZone, error) {
		listedWith = references
		return listAccount(target, references)
	}}
	result := run(t, options, withFiles(t, onAWS+"--aws-profile=dns", "{name: AWS_SHARED_CREDENTIALS_FILE, value: /etc/kubernetes/credentials}"))[0]
	wantSpec(t, result, `route53: {secretRef: {name: lan-credentials}}`)
	wantFields(t, listedWith, `{accessKeyID: id, secretAccessKey: `+credential+`}`)

	result = run(t, Options{}, withFiles(t, basics+"--provider=azure-private-dns --azure-resource-group=mine", ""))[0]
	wantSpec(t, result, `{ttl: 5m0s, azure: {subscriptionID: `+guid+`, resourceGroup: mine, private: true, cloud: China, secretRef: {name: lan-credentials}}}`)
	wantNote(t, result, ToDo, "", "clientSecret, holding its aadClientSecret")

	const key = "{name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/kubernetes/key.json}"
	result = run(t, Options{}, withFiles(t, basics+"--provider=google --google-project=shop --google-zone-visibility=private", key))[0]
	wantSpec(t, result, `{ttl: 5m0s, google: {project: shop, zoneType: Private, secretRef: {name: files, keys: {credentials.json: key.json}}}}`)
	wantFields(t, result.Values, `{serviceAccount: null, podLabels: null}`)
}

func TestWorkloadIdentityMovesToTheChart(t *testing.T) {
	const zone = "--zone-id-filter=/subscriptions/s/resourceGroups/zones/providers/Microsoft.Network/dnszones/lab.home.example"
	result := run(t, Options{}, withFiles(t, basics+"--provider=azure --azure-config-file=/etc/kubernetes/identity.json "+zone, ""))[0]
	wantSpec(t, result, `{domains: [lab.home.example], azure: {secretRef: null}}`)
	wantFields(t, result.Values, `{podLabels: {app: null, azure.workload.identity/use: "true"},
  serviceAccount: {annotations: {azure.workload.identity/client-id: `+guid+`, eks.amazonaws.com/role-arn: null}}}`)
	wantNote(t, result, ToDo, "", "federated credential must name the service account portico-system/portico")

	first, second := withFiles(t, basics+"--provider=aws", ""), withFiles(t, basics+"--provider=aws", "")
	second.Name, second.Spec.Template.Spec.ServiceAccountName = "other", "two"
	results := run(t, Options{}, first, second)
	wantFields(t, results, `[{Values: {serviceAccount: {annotations: {eks.amazonaws.com/role-arn: first}}}}, {Values: {serviceAccount: null}}]`)
	wantNote(t, results[1], NotCarried, "", "has only one")
}
