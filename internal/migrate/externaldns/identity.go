package externaldns

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/migrate"
)

// identity is how a cloud gives a pod its own credentials.
type identity struct {
	// prefixes begin the keys of the labels and annotations that ask for them.
	prefixes []string
	// trust names what ties them to a service account.
	trust string
	// variables set them up by hand.
	variables []string
}

var (
	awsIdentity = identity{
		prefixes: []string{"eks.amazonaws.com/", "iam.amazonaws.com/"}, trust: "the role's trust policy, or its Pod Identity association,",
		variables: []string{"AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONFIG_FILE"},
	}
	azureIdentity = identity{
		prefixes: []string{"azure.workload.identity/", "aadpodidbinding"}, trust: "the identity's federated credential",
		variables: []string{"AZURE_CLIENT_ID", "AZURE_FEDERATED_TOKEN_FILE"},
	}
	googleIdentity = identity{prefixes: []string{"iam.gke.io/"}, trust: "the IAM policy binding"}
)

// ServiceAccountValues are those of Portico's service account.
type ServiceAccountValues struct {
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (i identity) among(pairs map[string]string) map[string]string {
	pairs = maps.Clone(pairs)
	maps.DeleteFunc(pairs, func(key, _ string) bool {
		return !slices.ContainsFunc(i.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return pairs
}

// podIdentity moves what asks for the pod's credentials into the chart's values.
func (t *translation) podIdentity(cloud identity) {
	pod := t.Deployment.Spec.Template
	account := migrate.ServiceAccount(t.Deployment.Namespace, cmp.Or(pod.Spec.ServiceAccountName, "default"))
	annotations, err := t.lookup(account)
	if err != nil && pod.Spec.ServiceAccountName != "" {
		t.toDo("%s cannot be read: %v. If it has annotations under %s, give them to Portico's chart as serviceAccount.annotations.",
			account, err, cloud.prefixes[0])
	}
	t.values.ServiceAccount.Annotations = cloud.among(annotations)
	t.values.PodLabels, t.values.PodAnnotations = cloud.among(pod.Labels), cloud.among(pod.Annotations)
	if !t.values.IsEmpty() {
		t.toDo("Give Portico's chart the values that --values prints. They ask for the identity that external-dns has.")
	}
	t.toDo("Portico uses its pod's own identity. Unless that is the node's, %s must name the service account %s too.",
		cloud.trust, migrate.Qualified(t.options.Namespace, "portico"))
	for _, name := range cloud.variables {
		if !t.env[name].Empty() {
			t.toDo("Give Portico's chart the variable %s in extraEnv, and any file that it names in extraVolumes.", name)
		}
	}
}

// checkIdentity leaves Portico's one pod to the first installation that asks for an identity.
func (t *translation) checkIdentity(all []*translation) {
	for _, earlier := range all[:slices.Index(all, t)] {
		if earlier.failed() {
			continue
		}
		ours, theirs := t.values.identity(), earlier.values.identity()
		for i := range ours {
			if labels.Conflicts(*ours[i], *theirs[i]) {
				t.note(NotCarried, "", "its identity is not that of "+earlier.String()+", and Portico's pod has only one; "+
					"give that the rights of both, or give this DNSTarget a secretRef or a roleARN")
				t.values.PodLabels, t.values.PodAnnotations, t.values.ServiceAccount.Annotations = nil, nil, nil
			}
		}
	}
}
