package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

const (
	replicaTemplate = `
metadata: {labels: {k8s-app: kube-dns}}
spec:
  serviceAccountName: coredns
  priorityClassName: system-cluster-critical
  hostNetwork: true
  dnsPolicy: ClusterFirst
  tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
  affinity: {nodeAffinity: {}, podAntiAffinity: {}}
  topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname}]
  containers:
    - {name: coredns, image: coredns:1, ports: [{containerPort: 53, hostPort: 53}], volumeMounts: [{name: config, mountPath: /etc/coredns}]}
  volumes:
    - {name: config, configMap: {name: coredns, defaultMode: 256}}
    - {name: tmp, emptyDir: {}}
`
	canarySpec = `
serviceAccountName: coredns
restartPolicy: Never
activeDeadlineSeconds: 660
dnsPolicy: Default
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
affinity: {nodeAffinity: {}}
containers:
  - name: coredns
    image: coredns:1
    ports: [{containerPort: 53}]
    volumeMounts: [{name: config, mountPath: /etc/coredns}]
    terminationMessagePolicy: FallbackToLogsOnError
volumes:
  - name: config
    projected:
      defaultMode: 256
      sources:
        - downwardAPI: {items: [{path: Corefile, fieldRef: {fieldPath: "metadata.annotations['portico.dev/text']"}}]}
        - configMap: {name: coredns, items: [{key: NodeHosts, path: NodeHosts}]}
  - {name: tmp, emptyDir: {}}
`
)

func TestCanaryPod(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
	var template corev1.PodTemplateSpec
	var want corev1.PodSpec
	if err := errors.Join(yaml.UnmarshalStrict([]byte(replicaTemplate), &template), yaml.UnmarshalStrict([]byte(canarySpec), &want)); err != nil {
		t.Fatal(err)
	}
	w.CoreDNS.Deployment.Spec.Template = template
	w.step()
	if diff := cmp.Diff(want, w.Canary.Spec); diff != "" {
		t.Error(diff)
	}
	labels := w.Canary.Labels
	if len(labels) != 1 || labels[plan.CanaryLabel] != "default" || !strings.HasPrefix(w.Canary.Annotations["portico.dev/text"], version(1)) {
		t.Errorf("the canary has %+v", w.Canary.ObjectMeta)
	}
}

func TestAStrangerWithTheCanarysNameStays(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.Canary = &corev1.Pod{}
	if w.reach(plan.ReasonConflict, "not Portico's"); w.Canary == nil {
		t.Error("it was deleted")
	}
}
