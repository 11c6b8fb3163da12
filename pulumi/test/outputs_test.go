package pulumi_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

// A UID is unknown until its object exists, and so is each variable that is made from it.
const unknownsProgram = `
variables:
  late: {fn::split: ["|", "edge|198.51.100.80|portico-test|${seed.uid}"]}
resources:
  seed:
    type: portico:Secret
    properties: {data: {key: value}}
  later:
    type: pulumi:providers:portico
    properties:
      kubeconfig: {fn::readFile: ./kubeconfig}
      context: {fn::select: [2, "${late}"]}
  policy:
    type: portico:ExposurePolicy
    properties: {spec: {externalIPs: {}}}
    options: {provider: "${later}"}
  public:
    type: portico:IngressController
    properties:
      spec:
        namespace: {fn::select: [0, "${late}"]}
        publish:
          platform: MetalLB
          addresses: [{fn::select: [1, "${late}"]}]
outputs:
  address: ${public.address}
`

func TestUnknownsAndSettings(t *testing.T) {
	s := operated(t, unknownsProgram)
	kubeconfig, err := os.ReadFile(s.Kubeconfig)
	must(t, err)
	s.write("kubeconfig", string(kubeconfig))
	s.follow(
		step{"unknowns", unknowns},
		step{"kubeconfig-is-secret", func(s *stack) { s.storesNone(base64.StdEncoding.EncodeToString(s.Config.KeyData), s.Kubeconfig) }},
		step{"new-kubeconfig", newKubeconfig},
		step{"another-cluster", anotherCluster},
		step{"failed-read", failedRead},
	)
}

func unknowns(s *stack) {
	s.plans("create seed", "create later", "create policy", "create public")
	s.pulumi(up...)
	s.want("the address", s.output("address"), "198.51.100.80")
	s.want("the Service's address", get[corev1.Service](s, "edge", "portico-public").Annotations["metallb.io/loadBalancerIPs"], "198.51.100.80")
	s.pulumi(unchanged...)

	// The preview must allow for a new namespace. It turns out the same, so nothing is replaced.
	controller, policy := s.public().UID, get[v1alpha1.ExposurePolicy](s, "", "policy").UID
	s.edit("{data: {key: value}}", "{name: renamed, data: {key: value}}", "198.51.100.80", "198.51.100.81")
	s.contains(s.pulumi(preview...), "public replace")
	s.pulumi(up...)
	s.want("the address", s.output("address"), "198.51.100.81")
	s.want("the UIDs", []any{s.public().UID, get[v1alpha1.ExposurePolicy](s, "", "policy").UID}, []any{controller, policy})
}

// storesNone demands that no file of the backend has any of the texts.
func (s *stack) storesNone(texts ...string) {
	s.Helper()
	s.contains(s.state(), "ciphertext")
	must(s, fs.WalkDir(os.DirFS(s.backend), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(name, ".history.") { // A history repeats the stack's configuration.
			return err
		}
		stored, err := os.ReadFile(filepath.Join(s.backend, name))
		s.lacks(name, string(stored), texts...)
		return err
	}))
}

func (s *stack) lacks(what, text string, secrets ...string) {
	s.Helper()
	for _, secret := range secrets {
		if index := strings.Index(text, secret); index >= 0 {
			s.Fatalf("%s gives a secret away:\n%s", what, text[max(0, index-300):index+len(secret)])
		}
	}
}

func newKubeconfig(s *stack) {
	proxy := cluster.NewProxy(s, s.Config)
	text, err := os.ReadFile(proxy.Kubeconfig)
	must(s, err)
	original := s.read("kubeconfig")
	s.write("kubeconfig", string(text))
	s.pulumi("config", "set", "portico:kubeconfig", proxy.Kubeconfig)
	s.pulumi(up...)
	s.want("the writes", proxy.Writes(), []string{})

	s.write("kubeconfig", "users:\n- user: {token: hunter2-token\n")
	s.edit("{externalIPs: {}}", "{externalIPs: {}, action: Warn}")
	s.lacks("the error", s.fails(up, "neither a valid kubeconfig"), "hunter2")
	s.write("kubeconfig", original)
	s.pulumi("config", "set", "portico:kubeconfig", s.Kubeconfig)
	s.pulumi(up...)
}

// There every resource looks deleted.
func anotherCluster(s *stack) {
	other := cluster.Start(s)
	s.pulumi("config", "set", "portico:kubeconfig", other.Kubeconfig)
	s.pulumi(up...)
	s.fails(refresh, "is in another cluster")
	s.fails(append(destroy, "--target", "urn:pulumi:test::ingress::portico:index:IngressController::public"), "is in another cluster")
	s.contains(s.state(), string(s.public().UID))
}

func failedRead(s *stack) {
	_, powerless := s.User(s, "powerless")
	s.pulumi("config", "set", "portico:kubeconfig", powerless)
	s.pulumi(up...)
	s.fails(refresh, "forbidden")
	s.contains(s.state(), string(s.public().UID), string(get[corev1.Secret](s, cluster.Namespace, "renamed").UID))
}

const routerProgram = `
config:
  password: {type: string, secret: true}
resources:
  login:
    type: portico:Secret
    properties:
      data: {password: "${password}"}
  firewall:
    type: portico:Router
    properties:
      spec:
        pfsense:
          url: %s
          tls: {fingerprint: "%s"}
          secretRef: {name: "${login.name}"}
  lan:
    type: portico:DNSTarget
    properties:
      spec: {owner: homelab, domains: [home.example], router: {name: "${firewall.name}"}}
  public:
    type: portico:IngressController
    properties:
      spec:
        engine: IngressNGINX
        config: {global-auth-url: {fn::secret: "https://auth.example.test/hunter2"}}
        publish:
          annotations: {example.test/token: {fn::secret: hunter2-annotation}}
outputs:
  address: ${public.address}
  spec: ${public.spec}
  login: ${login.data}
`

func TestSecrets(t *testing.T) {
	firewall := pfsense.Start(t, pfsense.Options{})
	s := operated(t, fmt.Sprintf(routerProgram, firewall.URL, firewall.Fingerprint))
	secrets := []string{"s3cret-pass", base64.StdEncoding.EncodeToString([]byte(firewall.Password)), "hunter2"}
	s.pulumi("config", "set", "--secret", "password", firewall.Password)
	s.lacks("the update", s.pulumi("up", "--yes", "--diff"), secrets...)
	s.want("the password", string(get[corev1.Secret](s, cluster.Namespace, "login").Data["password"]), firewall.Password)
	s.want("the option", get[corev1.ConfigMap](s, "ingress", "portico-public").Data["global-auth-url"], "https://auth.example.test/hunter2")
	s.want("the firewall was reached", get[v1alpha1.Router](s, "", "firewall").Status.Version != "", true)
	s.want("the address, which is no secret", s.output("address"), assignedAddress)
	s.pulumi(unchanged...)

	s.byHand(s.public(), `{"spec": {"config": {"global-auth-url": "https://auth.example.test/hunter2-drifted"}}}`)
	s.byHand(get[corev1.Secret](s, cluster.Namespace, "login"), `{"stringData": {"password": "hunter2-password"}}`)
	s.lacks("the refresh", s.pulumi(append(refresh, "--diff")...), secrets...)
	s.lacks("the repair", s.pulumi(append(up, "--diff")...), secrets...)
	s.want("the repaired password", string(get[corev1.Secret](s, cluster.Namespace, "login").Data["password"]), firewall.Password)
	s.storesNone(secrets...)

	s.edit("engine: IngressNGINX", `namespace: {fn::secret: "hunter2 \"quoted\""}`)
	s.lacks("the error", s.fails(preview, `spec.namespace: Invalid value: "[secret]"`), secrets...)
	s.pulumi(destroy...)
	s.absent(&corev1.Secret{}, cluster.Namespace, "login")
	s.absent(&v1alpha1.Router{}, "", "firewall")
}
