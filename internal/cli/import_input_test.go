package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// loginSecrets returns a Secret named login for each namespace, which says where it is from.
func loginSecrets(namespaces ...string) (text string) {
	for _, namespace := range namespaces {
		text += fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: %q}, stringData: {from: <%[1]s>}}\n", namespace)
	}
	return text
}

func TestImportFindsASecretInFilesThatOmitNamespaces(t *testing.T) {
	for _, test := range []struct {
		deployment string
		secrets    []string
		want       string
	}{
		{"", []string{"dns", ""}, "<>"},
		{"", []string{"dns"}, "<dns>"},
		{"dns", []string{""}, "<>"},
		{"dns", []string{"", "dns"}, "<dns>"},
		{"", []string{"dns", "default"}, "several namespaces"},
		{"dns", []string{"default"}, "not in the files"},
	} {
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		deployment := fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: %q}}\n", test.deployment)
		cmd.SetIn(strings.NewReader(deployment + loginSecrets(test.secrets...)))
		opened, err := (&inputFlags{paths: []string{"-"}}).openForImport(cmd)
		program.Must(t, err)
		data, err := opened.lookup(t.Context())(migrate.Secret(opened.deployments[0].Namespace, "login"))
		if got := fmt.Sprint(data, err); !strings.Contains(got, test.want) {
			t.Errorf("a Deployment in %q and Secrets in %q: got %s, want %s", test.deployment, test.secrets, got, test.want)
		}
	}
}

func TestImportTellsAbsentFromUnreadableInACluster(t *testing.T) {
	server := apiserver.New(t)
	server.Apply(loginSecrets("dns"))
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	program.Must(t, err)
	lookup := (&importInput{store: store.OfCluster(cluster)}).lookup(t.Context())
	if data, err := lookup(migrate.Secret("dns", "login")); err != nil || data["from"] != "<dns>" {
		t.Errorf("got %v and %v", data, err)
	}
	if _, err := lookup(migrate.Secret("default", "login")); !errors.Is(err, migrate.ErrAbsent) {
		t.Errorf("in another namespace: got %v", err)
	}
	server.Forbid("secrets")
	if _, err := lookup(migrate.Secret("default", "login")); err == nil || errors.Is(err, migrate.ErrAbsent) {
		t.Errorf("when forbidden: got %v", err)
	}
}

func TestImportFindsHostsInAClusterThatLacksAKind(t *testing.T) {
	server := apiserver.New(t)
	server.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: app, namespace: apps}, spec: {rules: [{host: app.home.example}]}}`)
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	program.Must(t, err)
	input := &importInput{store: store.OfCluster(cluster)}
	target := &v1alpha1.DNSTarget{Spec: v1alpha1.DNSTargetSpec{
		TTL: &metav1.Duration{}, Select: &v1alpha1.Selection{Kinds: []v1alpha1.SourceKind{"Ingress", "HTTPRoute"}},
	}}
	if hosts, err := input.hosts(t.Context(), target); err != nil || len(hosts) != 1 || hosts[0] != "app.home.example" {
		t.Errorf("got %v and %v", hosts, err)
	}
	server.Forbid("ingresses")
	if _, err := input.hosts(t.Context(), target); err == nil {
		t.Error("there is no error when forbidden")
	}
}
