package doctor

import (
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/reconcile"
)

// The codes of this check.
const (
	PermissionMissing Code = "PermissionMissing"
)

var permissionsCheck = check{
	name: "permissions",
	run:  (*checker).checkPermissions,
	codes: []Entry{
		{
			Code: PermissionMissing, Severity: reconcile.SeverityError,
			Cause: "The operator's ServiceAccount lacks a permission that one of its parts needs",
			Fix:   "Upgrade the chart's release to restore its roles, or grant the permission",
		},
	},
}

func (c *checker) checkPermissions() {
	if c.fromFiles {
		return
	}
	if c.needs(c.operators.err) && len(c.operators.items) == 0 {
		c.skip("the cluster has no Deployment of Portico")
	}
	for _, one := range c.operators.items {
		c.checkOperator(one)
	}
}

func (c *checker) checkOperator(one operator) {
	if one.err != nil {
		c.miss(one.ref, fmt.Sprintf("%s: %v", one.ref, one.err))
	}
	denied := map[string][]string{}
	for _, r := range one.rights {
		if r.err != nil {
			c.miss(one.ref, r.err.Error())
			break
		}
		if !r.allowed {
			denied[r.subject()] = append(denied[r.subject()], r.Verb)
		}
	}
	for subject, verbs := range denied {
		c.find(PermissionMissing, one.ref, "the ServiceAccount %s may not %s %s", one.account, join(verbs), subject)
	}
}

func (r *right) subject() string {
	subject := path.Join(schema.GroupResource{Group: r.Group, Resource: r.Resource}.String(), r.Subresource)
	if r.Name != "" {
		subject += " named " + r.Name
	}
	if r.Namespace != "" {
		subject += " in the namespace " + r.Namespace
	}
	return subject
}
