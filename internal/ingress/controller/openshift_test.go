package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const (
	withRange = "annotations: {openshift.io/sa.scc.uid-range: 1000430000/10000}"
	enginePod = "{apiVersion: v1, kind: Pod, metadata: {name: one, namespace: edge, labels: {portico.dev/ingress-controller: a}}}"
)

func edge(metadata string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: edge, " + metadata + "}}"
}

func inEdge(spec string) string {
	return "{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: a}, spec: {namespace: edge, " + spec + "}}"
}

// wantIDs takes CONTAINER=USER:GROUP for each container.
func (c *cluster) wantIDs(want string) {
	c.Helper()
	text := func(id *int64) string {
		if id == nil {
			return ""
		}
		return fmt.Sprint(*id)
	}
	pod := parttest.Get(c.Cluster, deployment("a")).Spec.Template.Spec
	var got []string
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		got = append(got, container.Name+"="+text(container.SecurityContext.RunAsUser)+":"+text(container.SecurityContext.RunAsGroup))
	}
	if strings.Join(got, " ") != want || pod.SecurityContext.RunAsUser != nil || pod.SecurityContext.FSGroup != nil {
		c.Errorf("the containers have %q and the pod %v, want %s", got, pod.SecurityContext, want)
	}
}

func TestIDsAreFixedOnlyWhereNoneIsAssigned(t *testing.T) {
	const sidecar, nginx, host = "nginxCompatibility: true", "engine: IngressNGINX", ", publish: {type: HostNetwork}"
	for _, test := range []struct{ metadata, spec, want string }{
		{"", sidecar, "controller=65532:65532 routes=65532:65532"},
		{"", nginx, "controller=101:82"},
		{withRange, sidecar, "controller=: routes=:"},
		{withRange, nginx, "files=: controller=:"},
		{withRange, sidecar + host, "controller=0: routes=1000430000:"},
		{"annotations: {openshift.io/sa.scc.uid-range: 5000-5999}", nginx + host, "files=5000: controller=5000:"},
		{withRange, "podTemplate: {spec: {containers: [{name: controller, securityContext: {runAsUser: 7}}]}}", "controller=7:"},
		{withRange + `, labels: {openshift.io/run-level: "0"}`, nginx, "controller=101:82"},
		{"annotations: {openshift.io/sa.scc.uid-range: many}", nginx, "controller=101:82"},
	} {
		t.Run(test.metadata+" "+test.spec, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Apply(edge(test.metadata) + "\n---\n" + inEdge(test.spec))
				c.start()
				c.wantIDs(test.want)
			})
		})
	}
}

// OpenShift gives a new namespace its range a moment later, and admits no pod before.
func TestANewNamespaceGetsItsRangeLater(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(ingressController("a"))
		c.start()
		c.apply(edge(withRange))
		parttest.Advance(10 * time.Second)
		c.wantIDs("controller=:")
		c.apply(enginePod)
		c.wantIDs("controller=:")
	})
}

func TestPodsThatWereAdmittedWithFixedIDsAreNotRestarted(t *testing.T) {
	inCluster(t, func(c *cluster) {
		stop := c.startReady()
		stop()
		c.apply(enginePod + "\n---\n" + edge(withRange))
		before := parttest.Get(c.Cluster, deployment("a")).Generation
		c.start()
		if after := parttest.Get(c.Cluster, deployment("a")).Generation; after != before {
			c.Errorf("the Deployment went from generation %d to %d", before, after)
		}
	})
}

func TestNginxCanWriteItsFilesAsAnyUser(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Apply(edge(withRange) + "\n---\n" + inEdge("engine: IngressNGINX"))
		c.start()
		pod := parttest.Get(c.Cluster, deployment("a")).Spec.Template.Spec
		for _, path := range []string{"/etc/nginx/nginx.conf", "/etc/nginx/lua/cfg.json", "/etc/ingress-controller", "/tmp/nginx"} {
			// The kubelet would make a missing subPath as a folder.
			if !slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(mount corev1.VolumeMount) bool {
				return mount.MountPath == path && strings.Contains(pod.InitContainers[0].Command[2], mount.SubPath)
			}) {
				c.Errorf("%s is not on a volume that the first container prepares", path)
			}
		}
	})
}
