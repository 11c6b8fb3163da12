package provider

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// obstacle says what the installation still waits for. Even without waitForReady, its kinds must be served.
func (i *installation) obstacle(ctx context.Context, c *call, inputs fields) (string, error) {
	if at[any](inputs, "values", "crds", "install") != false {
		for _, crd := range i.crds {
			live, err := c.api.Resource(crdResource).Get(ctx, crd.Name, metav1.GetOptions{})
			if err != nil {
				return "", err
			}
			if established := condition(live, "Established"); established == nil || established.Status != metav1.ConditionTrue {
				return "the CRD " + crd.Name + " is not established", nil
			}
		}
	}
	if !at[bool](inputs, "waitForReady") {
		return "", nil
	}
	client, err := kubernetes.NewForConfig(c.config)
	if err != nil {
		return "", err
	}
	operator, err := client.AppsV1().Deployments(at[string](inputs, "namespace")).Get(ctx, releaseName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	status, wanted := operator.Status, *operator.Spec.Replicas
	if status.ObservedGeneration >= operator.Generation && status.UpdatedReplicas == wanted && status.Replicas == wanted && status.AvailableReplicas == wanted {
		return "", nil
	}
	pods, err := client.CoreV1().Pods(operator.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(operator.Spec.Selector)})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("the Deployment %s/%s has not rolled out%s", operator.Namespace, operator.Name, trouble(operator, pods.Items)), nil
}

// trouble returns the first reason that a pod or the Deployment gives, after a semicolon.
func trouble(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
				return "; " + waiting.Reason + ": " + waiting.Message
			}
		}
		for _, state := range pod.Status.Conditions {
			if state.Type == corev1.PodScheduled && state.Status == corev1.ConditionFalse {
				return "; " + state.Reason + ": " + state.Message
			}
		}
	}
	for _, state := range deployment.Status.Conditions {
		if state.Type == appsv1.DeploymentReplicaFailure {
			return "; " + state.Reason + ": " + state.Message
		}
	}
	return ""
}
