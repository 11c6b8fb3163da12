package fromkpc

import (
	"cmp"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// serviceAccount is the one that the chart gives the operator.
const serviceAccount = "portico"

func (t *translation) endpoint() *v1alpha1.RouterEndpoint {
	endpoint := &v1alpha1.RouterEndpoint{URL: strings.TrimRight(strings.TrimSpace(t.variable("PFSENSE_URL")), "/"), SecretRef: v1alpha1.SecretRef{Name: t.name}}
	web := strings.HasPrefix(endpoint.URL, "https://") || strings.HasPrefix(endpoint.URL, "http://")
	if t.env["PFSENSE_URL"].Unknown == nil && (!web || strings.ContainsAny(endpoint.URL, "@?# ")) {
		// The text is left out because it may hold a password.
		t.fail("PFSENSE_URL must be an http or https URL with no credentials or query, such as https://fw.home.example.")
	}

	t.needKey("password", t.origin(t.env["PFSENSE_PASSWORD"], "the value of PFSENSE_PASSWORD"))
	var hasSecretPath bool
	if endpoint.URL, hasSecretPath = migrate.SplitSecretPath(migrate.Value{Text: endpoint.URL, Secret: t.env["PFSENSE_URL"].Secret}); hasSecretPath {
		endpoint.URLPathSecretRef = &v1alpha1.SecretRef{Name: t.name}
		t.needKey("urlPath", "the path in PFSENSE_URL, which may be a credential")
	}
	if user := t.env["PFSENSE_USERNAME"]; !user.Empty() && user.Text != "admin" {
		t.needKey("username", t.origin(user, "the value of PFSENSE_USERNAME"))
	}
	switch file, folder := t.env["PFSENSE_SSLCAFILE"], t.env["PFSENSE_SSLCAPATH"]; {
	case strings.HasPrefix(endpoint.URL, "http://"):
		t.toDo("As in kpc, the firewall's password is sent in the clear. Change the url to https when you can.")
	case strings.EqualFold(t.variable("PFSENSE_INSECURE"), "true"):
		endpoint.TLS = &v1alpha1.RouterTLS{InsecureSkipVerify: true}
		t.toDo("As in kpc, the firewall's certificate is not checked. Replace insecureSkipVerify with its fingerprint when you can.")
	case !folder.Empty():
		t.needKey("ca.crt", "the certificates in PFSENSE_SSLCAPATH, and in PFSENSE_SSLCAFILE if that is set")
	case !file.Empty():
		t.needKey("ca.crt", t.origin(t.Mounted(file.Text), "the file in PFSENSE_SSLCAFILE"))
	}
	return endpoint
}

// rbac lets the operator read the store, and see whether kpc still runs. The chart grants neither.
func (t *translation) rbac() (objects []runtime.Object) {
	if t.adoption == nil {
		return nil
	}
	name, runsIn := "portico-adopt-"+t.name, cmp.Or(t.home.DeploymentNamespace, t.home.Namespace)
	rules := map[string][]rbacv1.PolicyRule{
		t.home.Namespace: {{
			APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{kpc.StoreName(t.home)}, Verbs: []string{"get"},
		}},
	}
	rules[runsIn] = append(rules[runsIn],
		rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"list"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}})
	for _, namespace := range migrate.SortedSet([]string{t.home.Namespace, runsIn}) {
		meta, version := metav1.ObjectMeta{Namespace: namespace, Name: name}, rbacv1.SchemeGroupVersion.String()
		objects = append(objects,
			&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "Role"}, ObjectMeta: meta, Rules: rules[namespace]},
			&rbacv1.RoleBinding{
				TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "RoleBinding"}, ObjectMeta: meta,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: t.options.Namespace, Name: serviceAccount}},
			})
	}
	t.toDo("When all is taken over, take out adopt. Only then uninstall kpc, and delete the Roles and RoleBindings called %s.", name)
	return objects
}

func (t *translation) needKey(key, origin string) {
	t.secretKeys = append(t.secretKeys, key+", from "+origin)
}

// origin says where a value is, and never what it is.
func (t *translation) origin(value migrate.Value, otherwise string) string {
	if value.Secret == "" {
		return otherwise
	}
	return fmt.Sprintf("the key %s of %s", value.Key, migrate.Secret(t.Deployment.Namespace, value.Secret))
}
