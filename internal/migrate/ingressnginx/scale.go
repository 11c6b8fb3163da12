package ingressnginx

import (
	"cmp"
	"context"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

func (t *translation) readScale(ctx context.Context) {
	if t.kind == daemonSet {
		t.spec.Workload = v1alpha1.WorkloadDaemonSet
		return
	}
	t.spec.Replicas = t.replicas
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if err := t.reader.List(ctx, &autoscalers, client.InNamespace(t.namespace)); err != nil {
		t.lose("Autoscaling, if there is any: could not list HorizontalPodAutoscalers: %v.", err)
		return
	}
	for _, autoscaler := range autoscalers.Items {
		if target := autoscaler.Spec.ScaleTargetRef; target.Kind == t.kind && target.Name == t.workload {
			t.readAutoscaler(autoscaler)
			return
		}
	}
	if t.replicas == nil {
		t.lose("The number of pods: the manifest has none, as with KEDA. Set replicas or autoscaling.")
	}
}

func (t *translation) readAutoscaler(autoscaler autoscalingv2.HorizontalPodAutoscaler) {
	scaling := &v1alpha1.IngressAutoscaling{MinReplicas: max(1, *cmp.Or(autoscaler.Spec.MinReplicas, new(int32))), MaxReplicas: autoscaler.Spec.MaxReplicas}
	percents := map[corev1.ResourceName]*int32{corev1.ResourceCPU: &scaling.CPUPercent, corev1.ResourceMemory: &scaling.MemoryPercent}
	for _, metric := range autoscaler.Spec.Metrics {
		if use := metric.Resource; use != nil && use.Target.AverageUtilization != nil && percents[use.Name] != nil {
			*percents[use.Name] = *use.Target.AverageUtilization
		} else {
			t.lose("HorizontalPodAutoscaler %s: a metric of the type %s. Portico scales by the percentage of CPU and memory.", autoscaler.Name, metric.Type)
		}
	}
	if autoscaler.Spec.Behavior != nil {
		t.lose("HorizontalPodAutoscaler %s: its behavior.", autoscaler.Name)
	}
	t.spec.Replicas, t.spec.Autoscaling = nil, scaling
}
