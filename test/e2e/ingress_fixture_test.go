//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/hack/release/image"
	"github.com/portico-k8s/portico/test/fixtures/cluster/assets"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var traefikImage = declare(node.ProgramImage("example.test/traefik:3.7.1", func(context.Context) (image.Program, error) {
	folder, err := assets.Conda([]string{"traefik=3.7.1"}, "traefik")
	// conda-forge's build needs no library, but names the loader.
	const loader = "/lib64/ld-linux-x86-64.so.2"
	return image.Program{Path: filepath.Join(folder, "traefik"), Files: map[string]string{loader: loader}}, err
}))

func traefikController(name, namespace string) *v1alpha1.IngressController {
	return &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.IngressControllerSpec{
		Namespace: namespace, Image: traefikImage.Name, Replicas: new(int32(1)), DrainSeconds: new(int32(10)),
	}}
}

// runController returns once it is Ready, and waits for its clean-up at the end of the test.
func runController(t *testing.T, controller *v1alpha1.IngressController) {
	t.Helper()
	must(t, cluster.Client.Create(t.Context(), controller))
	t.Cleanup(func() { remove(t, controller) })
	cluster.DumpOnFailure(t)
	waitForController(t, controller)
}

func editController(t *testing.T, controller *v1alpha1.IngressController, edit func(*v1alpha1.IngressControllerSpec)) {
	t.Helper()
	before := client.MergeFrom(controller.DeepCopy())
	edit(&controller.Spec)
	must(t, cluster.Client.Patch(t.Context(), controller, before))
	waitForController(t, controller)
}

func waitForController(t *testing.T, controller *v1alpha1.IngressController) {
	t.Helper()
	program.Eventually(t, func() error {
		err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(controller), controller)
		if err == nil && (controller.Status.ObservedGeneration != controller.Generation || !isReady(controller.Status.Conditions)) {
			return fmt.Errorf("the IngressController %s has the conditions %v", controller.Name, controller.Status.Conditions)
		}
		return err
	})
}

// appIngress leads a name in the zone to the Service app.
func appIngress(namespace, name, class string) *networkingv1.Ingress {
	ingress := harness.Ingress(namespace, name, name+"."+zone)
	ingress.Spec.IngressClassName = &class
	ingress.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/", PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "app", Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}}
	return ingress
}

func certificate(t *testing.T, namespace, name, host string) *corev1.Secret {
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	must(t, err)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Type:       corev1.SecretTypeTLS, Data: map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key},
	}
}

// visit asks an address for a name in the zone, and demands fragments in the status line or the body.
func visit(visitor *node.Visitor, address, name string, fragments ...string) error {
	return replyHas(visitor.HTTP(5*time.Second), address, name, fragments...)
}

func replyHas(client *http.Client, address, name string, fragments ...string) error {
	request, err := http.NewRequest(http.MethodGet, "http://"+address, nil)
	if err != nil {
		return err
	}
	request.Host = name + "." + zone
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := httputil.DumpResponse(response, true)
	return hasFragments(reply, err, fragments...)
}

// visitBehindProxy asks the node's port 80 as a proxy would for the client 198.18.0.9.
func visitBehindProxy(ctx context.Context, visitor *node.Visitor, name, fragment string) error {
	conn, err := visitor.DialContext(ctx, "tcp", node.Address+":80")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	fmt.Fprintf(conn, "PROXY TCP4 198.18.0.9 %s 40000 80\r\nGET / HTTP/1.0\r\nHost: %s.%s\r\n\r\n", node.Address, name, zone)
	reply, err := io.ReadAll(conn)
	return hasFragments(reply, err, fragment)
}

func hasFragments(reply []byte, err error, fragments ...string) error {
	for _, fragment := range fragments {
		if err == nil && !strings.Contains(string(reply), fragment) {
			return fmt.Errorf("the reply lacks %q:\n%s", fragment, reply)
		}
	}
	return err
}

// presents returns nil if an address answers TLS with a certificate for host.
func presents(ctx context.Context, visitor *node.Visitor, address, host string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := visitor.DialContext(ctx, "tcp", address+":443")
	if err != nil {
		return err
	}
	secured := tls.Client(conn, &tls.Config{ServerName: "web." + zone, InsecureSkipVerify: true})
	defer func() { _ = secured.Close() }()
	if err := secured.HandshakeContext(ctx); err != nil {
		return err
	}
	return secured.ConnectionState().PeerCertificates[0].VerifyHostname(host)
}
