//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone = "home.example"
	// steadyHost keeps steadyAddress, and movingHost gets a new address with each change.
	steadyHost, steadyAddress = "steady." + zone, "198.51.100.1"
	movingHost                = "moving." + zone
	serverHost                = "ns." + zone
)

// sandbox is two replicas of Portico that publish two Ingresses to the built-in server and to BIND.
type sandbox struct {
	bind    *bind.Server
	keyFile string
	secret  *corev1.Secret
	// Both targets remove their records when deleted, so both have a finalizer.
	builtinTarget, bindTarget *v1alpha1.DNSTarget
	steady, moving            *networkingv1.Ingress
	movingAddress             netip.Addr
}

func newSandbox(t *testing.T) *sandbox {
	s := &sandbox{keyFile: filepath.Join(t.TempDir(), "key.conf"), movingAddress: netip.MustParseAddr("198.18.0.0")}
	s.secret = harness.Secret("tsig", map[string]string{"secret": s.newKey(t)})
	const keys = " { key rotating; key admin; };"
	s.bind = bind.StartWith(t, bind.Config{
		Statements: fmt.Sprintf("include %q;\n", s.keyFile),
		Zones:      []bind.Zone{{Name: zone, Transfer: "allow-transfer" + keys, Update: "allow-update" + keys}},
	})
	server := cluster.Expose(t, s.bind.Address)

	must(t, cluster.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: porticoNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}))
	installPortico(t, "replicas=2", `dnsService.annotations.portico\.dev/hostname=`+serverHost)

	s.builtinTarget = harness.Target("builtin", zone, harness.Builtin)
	s.bindTarget = harness.Target("bind", zone, func(spec *v1alpha1.DNSTargetSpec) {
		spec.RFC2136 = &v1alpha1.RFC2136Backend{Server: server, TSIG: &v1alpha1.TSIG{KeyName: "rotating", SecretRef: v1alpha1.SecretRef{Name: s.secret.Name}}}
	})
	s.builtinTarget.Spec.DeletionPolicy, s.bindTarget.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyDelete
	namespace := cluster.Namespace(t)
	s.steady, s.moving = harness.Ingress(namespace, "steady", steadyHost), harness.Ingress(namespace, "moving", movingHost)
	cluster.Create(t, s.secret, s.builtinTarget, s.bindTarget, s.steady, s.moving)
	must(t, setAddress(t.Context(), s.steady, steadyAddress))
	program.Eventually(t, func() error { return s.answers(steadyHost, steadyAddress) })
	return s
}

// newKey gives the key "rotating" a new secret, which BIND reads when it next starts.
func (s *sandbox) newKey(t *testing.T) string {
	secret := base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	must(t, os.WriteFile(s.keyFile, fmt.Appendf(nil, "key rotating { algorithm hmac-sha256; secret %q; };\n", secret), 0o600))
	return secret
}

// move gives movingHost an address that it has not had.
func (s *sandbox) move(ctx context.Context) (string, error) {
	s.movingAddress = s.movingAddress.Next()
	return s.movingAddress.String(), setAddress(ctx, s.moving, s.movingAddress.String())
}

// setAddress does what an ingress controller would.
func setAddress(ctx context.Context, ingress *networkingv1.Ingress, address string) error {
	before := client.MergeFrom(ingress.DeepCopy())
	ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: address}}
	return cluster.Client.Status().Patch(ctx, ingress, before)
}

func (s *sandbox) answers(host, address string) error {
	return errors.Join(harness.Answers(builtinServer, host, "A", address), harness.Answers(s.bind.Address, host, "A", address))
}

// waitForTarget reads a target until its conditions are accepted.
func waitForTarget(t *testing.T, target *v1alpha1.DNSTarget, accept func([]metav1.Condition) bool) {
	t.Helper()
	program.Eventually(t, func() error {
		err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(target), target)
		if err == nil && !accept(target.Status.Conditions) {
			return fmt.Errorf("the DNSTarget %s has the conditions %v", target.Name, target.Status.Conditions)
		}
		return err
	})
}

func isReady(conditions []metav1.Condition) bool {
	return meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady)
}
