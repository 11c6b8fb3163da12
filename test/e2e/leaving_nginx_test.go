//go:build e2e

package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/node"
)

// refusals holds, for each kind of guard, a URL that it refuses to the friend, and Traefik's status. 0 is a failed handshake.
var refusals = map[string]int{
	"http://guarded/admin": 403, "http://guarded/denied": 403, "http://guarded/private": 503, "http://guarded/session": 500,
	"http://fallback/other": 401, "https://partners/second": 0,
}

// putGuards makes an Ingress with each kind of guard, and open ones beside them.
func putGuards(t *testing.T, apps string) {
	for name, data := range enginetest.Objects(enginetest.Ingress(apps + "/any")).Secrets {
		cluster.Create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: apps, Name: strings.TrimPrefix(name, apps+"/")}, Data: data})
	}
	for name, lines := range map[string][]string{
		"open":     {"guarded/ Prefix app", "partners/second Prefix app"},
		"admin":    {"guarded/admin Exact app", "whitelist-source-range: 198.18.0.0/24"},
		"denied":   {"guarded/denied Prefix app", "denylist-source-range: " + friendAddress},
		"nosecret": {"guarded/private Prefix app", "auth-type: basic", "auth-secret: gone"},
		"session":  {"guarded/session Prefix app", "auth-url: http://127.0.0.1:1/"},
		"fallback": {"fallback/app Prefix app", "default app", "auth-type: basic", "auth-secret: users"},
		"partners": {"partners/ Prefix app", "auth-tls-secret: " + apps + "/ca"},
	} {
		cluster.Create(t, nginxIngress(apps+"/"+name, lines...))
	}
}

func nginxIngress(name string, lines ...string) *networkingv1.Ingress {
	ingress := enginetest.Ingress(name, lines...)
	ingress.Spec.IngressClassName = new("nginx")
	return ingress
}

// ask returns 0 for a request that got no answer.
func ask(visitor *node.Visitor, address, url string) (status int, body string) {
	scheme, rest, _ := strings.Cut(url, "://")
	host, path, _ := strings.Cut(rest, "/")
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
		DialContext: visitor.DialContext, DisableKeepAlives: true, TLSClientConfig: &tls.Config{ServerName: host, InsecureSkipVerify: true},
	}}
	request, _ := http.NewRequest(http.MethodGet, scheme+"://"+address+"/"+path, nil) // The URLs are this file's.
	request.Host = host
	response, err := client.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // A part is enough to tell who answered.
	return response.StatusCode, string(text)
}

// noneReachesTheApp also passes while the pod that plays nginx answers.
func noneReachesTheApp(visitor *node.Visitor, address string) (err error) {
	for url := range refusals {
		if _, body := ask(visitor, address, url); strings.Contains(body, "App: app\n") {
			err = errors.Join(err, fmt.Errorf("%s was served", url))
		}
	}
	return err
}

func allAreRefused(visitor *node.Visitor, address string) (err error) {
	for url, want := range refusals {
		if status, _ := ask(visitor, address, url); status != want {
			err = errors.Join(err, fmt.Errorf("%s gave %d, want %d", url, status, want))
		}
	}
	if status, _ := ask(visitor, address, "https://guarded/"); status != http.StatusOK {
		err = errors.Join(err, fmt.Errorf("the open path gave %d", status))
	}
	return err
}
