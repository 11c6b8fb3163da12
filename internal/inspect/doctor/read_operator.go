package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/charts"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/kube/store"
)

const (
	// baseRole is what every part needs, and uninstallRole belongs to the chart's hook.
	baseRole, uninstallRole = "base", "uninstall"
	rolesFolder             = "portico/rbac"
	operatorLabel           = "app.kubernetes.io/name=portico"
)

// operator is a Deployment that runs Portico.
type operator struct {
	ref     object.Ref
	account string
	args    []string
	// ignores is its IgnoreAnnotation.
	ignores string
	// namespace is the value of its --namespace.
	namespace string
	created   time.Time
	available bool
	rights    []*right
	// err is why the rights are unknown.
	err error
}

// right is one request that the operator makes.
type right struct {
	authorizationv1.ResourceAttributes

	allowed bool
	err     error
}

// Operators are the Deployments that run Portico, as far as the user may see them.
type Operators struct {
	found listing[operator]
	// confined says that the user has no rights in the whole cluster.
	confined bool
}

// FindOperators looks in the fallback namespace if it may not look everywhere.
func FindOperators(ctx context.Context, objects *store.Store, fallback string) Operators {
	operators := Operators{found: findOperators(ctx, objects, fallback)}
	if operators.found.err != nil {
		_, services := store.List(ctx, objects, store.Whole[*corev1.Service](store.Selection{Kind: store.Services, LabelSelector: operatorLabel}))
		operators.confined = operators.found.within != "" || apierrors.IsForbidden(services.Err)
	}
	return operators
}

// Available reports whether one is seen to have an available replica.
func (o Operators) Available() bool {
	return slices.ContainsFunc(o.found.items, func(one operator) bool { return one.available })
}

// Absent reports whether it is known that there is none.
func (o Operators) Absent() bool { return o.found.err == nil && len(o.found.items) == 0 }

// Namespace returns where the operator keeps its Secrets and records, given a namespace that may be the user's own.
// inUse says that there are DNSTargets or Routers, whose operator may run outside the cluster.
func (o Operators) Namespace(given string, inUse bool) string {
	switch all := o.found.items; {
	// Only the kubelet knows a variable's value.
	case slices.ContainsFunc(all, func(one operator) bool { return one.namespace == given || strings.Contains(one.namespace, "$(") }):
		return given
	case len(all) > 0:
		// Anyone can label a Deployment, so the oldest counts.
		return slices.MinFunc(all, func(a, b operator) int { return a.created.Compare(b.created) }).namespace
	case o.confined || (!inUse && o.Absent()): // One that cannot be seen may well be in the given namespace.
		return kube.DefaultNamespace
	}
	return given
}

func (s *Snapshot) readOperators(ctx context.Context, from Source) {
	s.operators = findOperators(ctx, from.Store, "")
	for i := range s.operators.items {
		one := &s.operators.items[i]
		s.ignores[one.ref] = one.ignores
		if from.Host == "" {
			one.rights, one.err = rightsFor(one.args)
			one.review(ctx, from)
		}
	}
}

var operatorDeployments = store.Whole[*appsv1.Deployment](store.Selection{Kind: store.Deployments, LabelSelector: operatorLabel})

func findOperators(ctx context.Context, objects *store.Store, fallback string) listing[operator] {
	deployments := list(ctx, objects, operatorDeployments, fallback)
	found := listing[operator]{err: deployments.err, within: deployments.within}
	for _, deployment := range deployments.items {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if args := slices.Concat(container.Command, container.Args); slices.Contains(args, "run") {
				one := operator{ref: object.RefOf(object.Deployment, deployment), account: cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default")}
				one.created, one.available = deployment.CreationTimestamp.Time, deployment.Status.AvailableReplicas > 0
				one.args, one.namespace, one.ignores = args, namespaceOf(args), deployment.Annotations[IgnoreAnnotation]
				found.items = append(found.items, one)
				break
			}
		}
	}
	return found
}

func (o *operator) review(ctx context.Context, from Source) {
	inParallel(o.rights, func(r *right) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: new(r.ResourceAttributes),
			User:               "system:serviceaccount:" + o.ref.Namespace + ":" + o.account,
			Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + o.ref.Namespace},
		}}
		r.err = from.Review(ctx, review)
		r.allowed = review.Status.Allowed
	})
}

// rightsFor returns what the chart grants to an operator with these arguments, each once.
func rightsFor(args []string) (rights []*right, err error) {
	parts := object.SplitList(strings.Join(podinfo.FlagValues(args, "--parts"), ","))
	if len(parts) == 0 {
		files, _ := fs.Glob(charts.Roles, rolesFolder+"/*.yaml") // The pattern is valid.
		for _, file := range files {
			if part := strings.TrimSuffix(path.Base(file), ".yaml"); part != uninstallRole {
				parts = append(parts, part)
			}
		}
	}
	seen := map[authorizationv1.ResourceAttributes]bool{}
	for _, part := range append([]string{baseRole}, parts...) {
		requests, err := requestsOf(part)
		if err != nil {
			return nil, err
		}
		for _, request := range requests {
			if request.Namespace == kube.DefaultNamespace {
				request.Namespace = namespaceOf(args)
			}
			if !seen[request] && (request.Resource != "leases" || !slices.Contains(args, "--leader-elect=false")) {
				seen[request], rights = true, append(rights, &right{ResourceAttributes: request})
			}
		}
	}
	return rights, nil
}

func namespaceOf(args []string) string {
	namespaces := append([]string{kube.DefaultNamespace}, podinfo.FlagValues(args, "--namespace", "-n")...)
	return namespaces[len(namespaces)-1]
}

func requestsOf(part string) (requests []authorizationv1.ResourceAttributes, err error) {
	text, err := charts.Roles.ReadFile(rolesFolder + "/" + part + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("it runs the part %q, which this program does not know; use the operator's version of portico", part)
	}
	set := manifest.Read([]string{"-"}, bytes.NewReader(text))
	for _, written := range set.Objects {
		var role rbacv1.Role // A ClusterRole has the same fields, and no namespace.
		set.Errors = append(set.Errors, written.Decode(&role))
		for _, rule := range role.Rules {
			requests = append(requests, expand(rule, role.Namespace)...)
		}
	}
	return requests, errors.Join(set.Errors...)
}

func expand(rule rbacv1.PolicyRule, namespace string) (requests []authorizationv1.ResourceAttributes) {
	if len(rule.ResourceNames) == 0 {
		rule.ResourceNames = []string{""}
	}
	for _, group := range rule.APIGroups {
		for _, whole := range rule.Resources {
			resource, subresource, _ := strings.Cut(whole, "/")
			for _, name := range rule.ResourceNames {
				for _, verb := range rule.Verbs {
					requests = append(requests, authorizationv1.ResourceAttributes{
						Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: name,
					})
				}
			}
		}
	}
	return requests
}
