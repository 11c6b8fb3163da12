package workload_test

import (
	"os"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

func TestOperatorHoldsEveryEnginesRights(t *testing.T) {
	text, err := os.ReadFile("../../../charts/portico/rbac/ingress.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var role rbacv1.ClusterRole
	if err := yaml.Unmarshal(text, &role); err != nil {
		t.Fatal(err)
	}
	held := rights(role.Rules)
	controller := &v1alpha1.IngressController{Spec: v1alpha1.IngressControllerSpec{GatewayAPI: true}}
	for _, subject := range routing.Engines {
		for _, right := range rights(subject.Pod(controller, engine.Options{}).Rules) {
			if !slices.Contains(held, right) {
				t.Errorf("the operator cannot let %s %s: add a marker to rbac.go, and run make generate", subject.Traits().Name, right)
			}
		}
	}
}

func rights(rules []rbacv1.PolicyRule) (all []string) {
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					all = append(all, verb+" "+group+"/"+resource)
				}
			}
		}
	}
	return all
}
