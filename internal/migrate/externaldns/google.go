package externaldns

import (
	"github.com/portico-k8s/portico/api/v1alpha1"
)

func (t *translation) google() {
	backend := &v1alpha1.GoogleBackend{Project: t.take("google-project", "google.project")}
	t.spec.Google = backend
	t.readZoneType("google-zone-visibility", "google.zoneType")
	name := t.variable("GOOGLE_APPLICATION_CREDENTIALS")
	if name == "" {
		t.podIdentity(googleIdentity)
		return
	}
	backend.SecretRef = &v1alpha1.SecretRef{}
	t.useSecret(backend.SecretRef, "credentials.json", t.file(name), "the service account's key in "+name)
	if backend.Project == "" {
		t.toDo("external-dns took the cluster's project, and Portico takes that of the key. If they differ, set google.project.")
	}
}
