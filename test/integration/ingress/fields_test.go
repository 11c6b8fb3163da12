//go:build integration

package ingress

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestFields(t *testing.T) {
	runInTurn(t, []scenario{
		{"fields", func(s *sandbox) { fieldsHold(s, false) }},
		{"compatible-fields", func(s *sandbox) { fieldsHold(s, true) }},
		{"tls-at-load-balancer", tlsAtLoadBalancer},
		{"selector", func(s *sandbox) { namespaceSelector(s, false) }},
		{"compatible-selector", func(s *sandbox) { namespaceSelector(s, true) }},
		{"daemon-set", daemonSet},
	})
}

// traefikSpec lets Traefik reach the backends of putApp.
func traefikSpec(compatibility bool) spec {
	wanted := spec{NginxCompatibility: &compatibility}
	if !compatibility {
		wanted.Config = map[string]string{"providers.kubernetesingress.allowexternalnameservices": "true"}
	}
	return wanted
}

func forwarded() http.Header {
	return http.Header{"X-Forwarded-Proto": {"https"}, "X-Forwarded-For": {"203.0.113.7"}}
}

func fieldsHold(s *sandbox, compatibility bool) {
	wanted := traefikSpec(compatibility)
	wanted.TLS = v1alpha1.IngressTLS{
		MinVersion: v1alpha1.TLS13, HSTS: &v1alpha1.IngressHSTS{MaxAge: metav1.Duration{Duration: time.Hour}, IncludeSubdomains: true},
	}
	wanted.HTTP = v1alpha1.IngressHTTP{RedirectToHTTPS: true, MaxBodySize: new(resource.MustParse("1Ki")), HideHeaders: []string{"X-Powered-By"}}
	wanted.TrustedProxies, wanted.AccessLog = []string{frontProxy + "/32"}, new(true)
	s.putApp(s.name, "app", s.name, nil)
	s.putApp(s.name, "uploads", s.name, map[string]string{routing.NginxPrefix + "proxy-body-size": "1m"})
	running := s.open(s.name, wanted).runTraefik()
	running.waitServed("websecure", "app")
	running.waitRouted("web", "app")

	got := running.expect(request{listener: "websecure", name: "app", path: "/logged", header: forwarded()}, http.StatusOK)
	s.want("what the backend learns of a visitor", got.text, "0 https "+visitor)
	s.want("HSTS", got.header.Get("Strict-Transport-Security"), "max-age=3600; includeSubDomains")
	s.want("the hidden header", got.header.Get("X-Powered-By"), "")
	s.want("HTTP/2", got.http2, true)
	running.waitLog(regexp.MustCompile(`"GET /logged HTTP/2.0" 200`))
	if _, err := running.send(request{listener: "websecure", name: "app", maxTLS: tls.VersionTLS12}); err == nil ||
		!strings.Contains(err.Error(), "protocol version") {
		s.Errorf("with TLS 1.2: got %v", err)
	}

	got = running.expect(request{listener: "web", name: "app", path: "/a?b=c", header: forwarded()}, http.StatusMovedPermanently)
	s.want("the redirect", got.header.Get("Location"), "https://app.example.com/a?b=c")
	running.expect(request{listener: "web", name: "app", from: frontProxy}, http.StatusMovedPermanently)
	running.expect(request{listener: "web", name: "app", path: "/.well-known/acme-challenge/token"}, http.StatusOK)
	got = running.expect(request{listener: "web", name: "app", from: frontProxy, header: forwarded()}, http.StatusOK)
	s.want("what the backend learns through the proxy", got.text, "0 https 203.0.113.7, "+frontProxy)

	body := func(size int) io.Reader { return strings.NewReader(strings.Repeat("a", size)) }
	running.expect(request{listener: "websecure", name: "app", body: body(1024)}, http.StatusOK)
	running.expect(request{listener: "websecure", name: "app", body: body(1025)}, http.StatusRequestEntityTooLarge)
	running.expect(request{listener: "websecure", name: "app", body: io.MultiReader(body(1025))}, http.StatusRequestEntityTooLarge) // Of no stated length.
	if compatibility {
		running.expect(request{listener: "websecure", name: "app", path: backendStreams}, http.StatusOK)
		running.expect(request{listener: "websecure", name: "uploads", body: body(1025)}, http.StatusOK)
	} else {
		readTimeoutHolds(running)
	}
}

// readTimeoutHolds also runs the file of a spec that needs none of the middlewares.
func readTimeoutHolds(running *traefik) {
	for timeout, completes := range map[time.Duration]bool{time.Second: false, time.Hour: true} {
		running.process.Kill()
		running.edit(func(s *spec) {
			s.TLS.HSTS, s.HTTP = nil, v1alpha1.IngressHTTP{ReadTimeout: &metav1.Duration{Duration: timeout}}
		})
		running = running.runTraefik()
		running.waitServed("web", "app")
		body, writer := io.Pipe()
		pause := time.Minute // It only ends a hang.
		if completes {
			pause = 1500 * time.Millisecond
		}
		go func() { _, _ = writer.Write([]byte("slow")) }()
		finish := time.AfterFunc(pause, func() { _ = writer.Close() })
		got, err := running.send(request{listener: "web", name: "app", body: body})
		finish.Stop()
		if (err == nil && got.status == http.StatusOK) != completes {
			running.Errorf("a slow upload with a time-out of %s: got %+v and %v", timeout, got, err)
		}
	}
}

func tlsAtLoadBalancer(s *sandbox) {
	wanted := traefikSpec(true)
	wanted.Publish.TLSAtLoadBalancer, wanted.HTTP.RedirectToHTTPS = true, true
	wanted.TLS.HSTS = &v1alpha1.IngressHSTS{MaxAge: metav1.Duration{Duration: time.Hour}}
	s.putApp(s.name, "app", s.name, nil)
	w := s.open(s.name, wanted)
	ports := w.liveService().Spec.Ports
	s.want("where HTTP and HTTPS lead", []string{ports[0].TargetPort.StrVal, ports[1].TargetPort.StrVal}, []string{"tohttps", "http"})
	running := w.runTraefik()
	running.waitServed("web", "app")
	running.waitRouted("tohttps", "app")
	got := running.expect(request{listener: "tohttps", name: "app", header: forwarded()}, http.StatusMovedPermanently)
	s.want("the redirect", got.header.Get("Location"), "https://app.example.com/")
	got = running.expect(request{listener: "web", name: "app"}, http.StatusOK) // An NLB adds no header.
	s.want("what the backend learns", got.text, "0 https "+visitor)
	s.want("HSTS", got.header.Get("Strict-Transport-Security"), "max-age=3600")
}

func namespaceSelector(s *sandbox, compatibility bool) {
	wanted := traefikSpec(compatibility)
	wanted.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"edge": s.name}}
	namespaces := []string{s.name + "-a", s.name + "-b", s.name + "-c"}
	for _, name := range namespaces {
		s.putApp(name, name, s.name, nil)
	}
	w := s.open(s.name, wanted)
	for _, served := range [][]string{{}, namespaces[:2]} {
		for _, name := range served {
			namespace := read[corev1.Namespace](s, "", name)
			namespace.Labels["edge"] = s.name
			harness.Must(s, s.Client.Update(s.Context(), namespace))
		}
		w.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool {
			return status.Serving.Namespaces != nil && slices.Equal(status.Serving.Namespaces, served)
		})
		running := w.runTraefik()
		for _, name := range served {
			running.waitServed("web", name)
		}
		for _, name := range namespaces[len(served):] {
			running.expect(request{listener: "web", name: name}, http.StatusNotFound)
		}
		if strings.Contains(running.process.Output(), "-c.example.com`") {
			s.Errorf("Traefik has read an Ingress of %s", namespaces[2])
		}
		running.process.Kill()
	}
}

// daemonSet has the API server judge each write of a change of workload on the host network, and back.
func daemonSet(s *sandbox) {
	w := s.open(s.name, spec{Workload: v1alpha1.WorkloadDaemonSet, Publish: v1alpha1.IngressPublish{Type: v1alpha1.PublishHostNetwork}})
	name := "portico-" + s.name
	s.wantAbsent(&policyv1.PodDisruptionBudget{}, s.name, name)
	setAvailable := func() *appsv1.DaemonSet {
		set := read[appsv1.DaemonSet](s, s.name, name)
		before := client.MergeFrom(set.DeepCopy())
		set.Status = appsv1.DaemonSetStatus{ObservedGeneration: set.Generation, DesiredNumberScheduled: 2, NumberAvailable: 2}
		harness.Must(s, s.Client.Status().Patch(s.Context(), set, before))
		return set
	}
	set := setAvailable()
	w.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool { return status.AvailableReplicas == 2 })

	putPod := func(name, node, ownerKind string, status corev1.PodStatus) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name, Labels: set.Spec.Template.Labels}, Spec: set.Spec.Template.Spec}
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: "owner", UID: set.UID, Controller: new(true)}}
		pod.Spec.NodeName = node
		harness.Must(s, s.Client.Create(s.Context(), pod))
		pod.Status.Conditions = status.Conditions
		harness.Must(s, s.Client.Status().Update(s.Context(), pod))
	}
	putPod("old-a", "node-a", "DaemonSet", corev1.PodStatus{})
	putPod("old-b", "node-b", "DaemonSet", corev1.PodStatus{})
	w.edit(func(s *spec) { s.Workload = v1alpha1.WorkloadDeployment })
	w.wait("Progressing=True/ChangingWorkload")
	putPod("new", "", "ReplicaSet", corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}})
	deployment := w.deployment()
	deployment.Status.ObservedGeneration = deployment.Generation
	harness.Must(s, s.Client.Status().Update(s.Context(), deployment))
	program.Eventually(s, func() error {
		if affinity := read[appsv1.DaemonSet](s, s.name, name).Spec.Template.Spec.Affinity.String(); !strings.Contains(affinity, "node-a") {
			return fmt.Errorf("the DaemonSet has the affinity %s", affinity)
		}
		return nil
	})

	w.edit(func(s *spec) { s.Workload = v1alpha1.WorkloadDaemonSet })
	if undone := setAvailable().Spec; !equality.Semantic.DeepEqual(undone, set.Spec) {
		s.Errorf("once the change is undone, the DaemonSet is %v", &undone)
	}
	s.WaitGone(deployment)
}
