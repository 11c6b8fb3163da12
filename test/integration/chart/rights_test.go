//go:build integration

package chart_test

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (s *sandbox) as(user string) client.WithWatch {
	s.Helper()
	config, _ := s.User(s, user)
	as, err := client.NewWithWatch(config, client.Options{})
	harness.Must(s, err)
	return as
}

func secretsStayInTheNamespace(s *sandbox) {
	portico := s.as(account("portico"))
	program.Eventually(s, func() error { return portico.List(s.Context(), &corev1.SecretList{}, client.InNamespace(namespace)) })

	for _, other := range []string{"", "default", "kube-system", cluster.Namespace} {
		_, watchErr := portico.Watch(s.Context(), &corev1.SecretList{}, client.InNamespace(other))
		results := map[string]error{"list": portico.List(s.Context(), &corev1.SecretList{}, client.InNamespace(other)), "watch": watchErr}
		if other != "" {
			results["get"] = portico.Get(s.Context(), client.ObjectKey{Namespace: other, Name: "any"}, &corev1.Secret{})
		}
		for verb, err := range results {
			if !apierrors.IsForbidden(err) {
				s.Errorf("%s of Secrets in namespace %q gave %v, want Forbidden", verb, other, err)
			}
		}
	}
	// Whoever may write workloads, accounts or roles can read Secrets by way of them.
	for _, right := range s.rights(portico, "default") {
		words := strings.Fields(right)
		verb, resource := words[0], words[1]
		harmless := resource == "/events" || resource == "authentication.k8s.io/tokenreviews" ||
			strings.HasPrefix(resource, "portico.dev/") || strings.Contains(resource, "/selfsubject")
		if !harmless && (!slices.Contains([]string{"get", "list", "watch"}, verb) || resource == "/secrets" || strings.Contains(resource, "*")) {
			s.Errorf("outside its namespace the default release may %s", right)
		}
	}
}

// rights returns what the API server says that a user may do in a namespace.
func (s *sandbox) rights(user client.Client, in string) (rights []string) {
	s.Helper()
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: in}}
	harness.Must(s, user.Create(s.Context(), review))
	for _, rule := range review.Status.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					rights = append(rights, fmt.Sprintf("%s %s/%s %v", verb, group, resource, rule.ResourceNames))
				}
			}
		}
	}
	slices.Sort(rights)
	return slices.Compact(rights)
}

// partsBringTheirOwnRights switches each part on alone. It must have what the other suites test it with, and no more.
func partsBringTheirOwnRights(s *sandbox) {
	portico := s.as(account("portico"))
	for _, part := range operator.PartNames() {
		if _, err := os.Stat(chart + "/rbac/" + part + ".yaml"); err != nil {
			s.Fatalf("the part %s needs a ROLE_ line in the Makefile, and `make generate`: %v", part, err)
		}
		s.release(chart, "--set=parts.dns.enabled=false", "--set=parts."+part+".enabled=true")
		if args := s.operatorPod().Spec.Containers[0].Args; !slices.Contains(args, "--parts="+part) {
			s.Errorf("with %s alone the arguments are %q", part, args)
		}
		harness.Must(s, s.Grant(s.Context(), "tested-"+part, []string{part}))
		tested := s.as("tested-" + part)
		for chartNamespace, testedNamespace := range map[string]string{namespace: cluster.Namespace, "kube-system": "kube-system", "default": "default"} {
			program.Eventually(s, func() error {
				if diff := cmp.Diff(s.rights(tested, testedNamespace), s.rights(portico, chartNamespace)); diff != "" {
					return fmt.Errorf("with %s alone, the rights in %s differ from the generated ones:\n%s", part, chartNamespace, diff)
				}
				return nil
			})
		}
	}
}

func (s *sandbox) releaseRoles() (names []string) {
	s.Helper()
	var roles rbacv1.ClusterRoleList
	harness.Must(s, s.Client.List(s.Context(), &roles, client.MatchingLabels{"app.kubernetes.io/name": "portico"}))
	for _, role := range roles.Items {
		names = append(names, role.Name)
	}
	return names
}
