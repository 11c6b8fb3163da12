package read

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Referenced reads the Services, and the Secrets and ConfigMaps that the Ingresses' annotations name.
func Referenced(ctx context.Context, reader client.Reader, ingresses []*networkingv1.Ingress) (traffic.Objects, error) {
	objects := traffic.Objects{Services: map[string]*corev1.Service{}, Secrets: map[string]map[string][]byte{}, ConfigMaps: map[string]map[string]string{}}
	var services corev1.ServiceList
	if err := reader.List(ctx, &services); err != nil {
		return objects, fmt.Errorf("listing Services: %w", err)
	}
	for _, service := range services.Items {
		objects.Services[service.Namespace+"/"+service.Name] = &service
	}
	asked := map[[2]string]bool{}
	get := func(kind, qualified string, into client.Object) (bool, error) {
		namespace, name, valid := strings.Cut(qualified, "/")
		if !valid || asked[[2]string{kind, qualified}] {
			return false, nil
		}
		asked[[2]string{kind, qualified}] = true
		return reading{reader: reader}.get(ctx, kind, namespace, name, into)
	}
	for _, ingress := range ingresses {
		secrets, headers := nginx.References(ingress)
		for _, name := range secrets {
			var secret corev1.Secret
			if found, err := get("Secret", name, &secret); err != nil {
				return objects, err
			} else if found {
				objects.Secrets[name] = secret.Data
			}
		}
		var configMap corev1.ConfigMap
		if found, err := get("ConfigMap", headers, &configMap); err != nil {
			return objects, err
		} else if found {
			objects.ConfigMaps[headers] = configMap.Data
		}
	}
	return objects, nil
}

// comparison reads what a change of engine is judged by.
func (r reading) comparison(ctx context.Context) (err error) {
	if r.Controller.DeletionTimestamp != nil {
		return nil
	}
	if r.TakesOver() && len(r.Service.Spec.Selector) > 0 {
		err = r.predecessor(ctx)
	}
	if err == nil && r.ChangesEngine() {
		r.Referenced, err = Referenced(ctx, r.reader, r.Compared())
	}
	return err
}

// predecessor looks for ingress-nginx among the pods to which the adopted Service leads.
func (r reading) predecessor(ctx context.Context) error {
	var pods corev1.PodList
	if err := r.reader.List(ctx, &pods, client.InNamespace(r.Service.Namespace), client.MatchingLabels(r.Service.Spec.Selector)); err != nil {
		return fmt.Errorf("listing the pods of the Service %s: %w", r.Service.Name, err)
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			words := slices.Concat(container.Command, container.Args)
			if podinfo.HasEnded(&pod) || !slices.ContainsFunc(words, nginx.IsProgram) {
				continue
			}
			flags, _ := nginx.ParseFlags(words) // A word that is no flag keeps ingress-nginx from nothing.
			for name, value := range flags {
				flags[name] = strings.ReplaceAll(value, "$(POD_NAMESPACE)", pod.Namespace)
			}
			var config corev1.ConfigMap
			if namespace, name, named := strings.Cut(flags["configmap"], "/"); named {
				if _, err := r.get(ctx, "ConfigMap", namespace, name, &config); err != nil {
					return err
				}
			}
			r.Predecessor = new(nginx.Installed(r.Controller, flags, config.Data))
			return nil
		}
	}
	return nil
}
