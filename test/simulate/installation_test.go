//go:build simulate

package simulate

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// usersLabel is on the objects that Portico only reads.
const usersLabel = "simulate.example/users"

// installation is a cluster with Portico in it.
type installation struct {
	*world

	name, owner string
	server      *apiserver.Server
	replicas    []*replica
	claimants   []*claimant
	targets     []*target
	coreDNS     *coreDNS
	// anchor and wildcard are shop's throughout.
	anchor   string
	wildcard *claimant
	leader   *process
	// reserves says that an ExposurePolicy reserves reservedDomain.
	reserves bool
	// caller is the process whose request is being served, or nil during a user's.
	caller *call
	// stores counts the changes to objects. observers see each, and racers each write of Portico's just before it is served.
	stores    int
	observers []func(change)
	racers    []func(*http.Request) (edited bool)
	// outages are the faults that count once a request has met them, by resource. The server's own has no resource.
	outages map[string]kind
}

// change is one that an API server stored. It has no before for a creation, and no after for a deletion.
type change struct {
	resource      string
	before, after *unstructured.Unstructured
	// by is nil for a user's.
	by *call
}

func (c change) object() *unstructured.Unstructured { return cmp.Or(c.after, c.before) }

func (w *world) install(name, owner string, replicas int) *installation {
	in := &installation{world: w, name: name, owner: owner, server: apiserver.New(w.T), outages: map[string]kind{}}
	w.installations = append(w.installations, in)
	w.record("%s: the installation %s has the owner %s", setUpMark, name, owner)
	in.server.InstallCRD("externaldns.k8s.io", "DNSEndpoint", "dnsendpoints", "v1alpha1")
	if w.has(withRoutes) {
		in.server.InstallCRD("gateway.networking.k8s.io", "Gateway", "gateways", "v1")
		in.server.InstallCRD("gateway.networking.k8s.io", "HTTPRoute", "httproutes", "v1")
	}
	in.server.Hurry()
	in.server.Observe(in.observe)
	for i := range replicas {
		in.addReplica(fmt.Sprint(name, i+1))
	}
	return in
}

func (in *installation) observe(resource string, before, after *unstructured.Unstructured) {
	if in.Violation != nil {
		return
	}
	made := change{resource, before, after, in.caller}
	in.stores++
	switch subject := made.object().GetName(); {
	case made.by == nil:
	case resource == "leases":
		made.by.process.model.Renew(made.by.Sent)
		in.elect(made.by.process)
	case before != nil && before.GetLabels()[usersLabel] != "":
		in.violate(&model.Violation{Rule: model.ForeignObjects, Subject: subject, Detail: "was written, among the " + resource})
	default:
		in.violate(made.by.JudgeLease(subject))
	}
	for _, observer := range in.observers {
		observer(made)
	}
}

// elect takes the holder of the Lease. A new one knows of earlier removals only by the status.
func (in *installation) elect(leader *process) {
	if leader == in.leader {
		return
	}
	in.leader = leader
	for _, t := range in.targets {
		t.record("%s leads, and finds %d recent removals from %s on %s", leader.name, t.recentRemovals, zone, t.backend.name)
		t.model.Restart(t.recentRemovals)
	}
}

func (in *installation) apply(format string, values ...any) {
	in.server.Apply(fmt.Sprintf(format, values...))
}

func (in *installation) putSecret(name string, data map[string]string) {
	var fields []string
	for key, value := range data {
		fields = append(fields, fmt.Sprintf("%q: %q", key, base64.StdEncoding.EncodeToString([]byte(value))))
	}
	in.apply(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, data: {%s}}`, name, apiserver.Namespace, strings.Join(fields, ", "))
}

// get fills in an object, and reports whether it exists.
func (in *installation) get(namespace, name string, into client.Object) bool {
	err := in.server.Client.Get(in.Context(), client.ObjectKey{Namespace: namespace, Name: name}, into)
	program.Must(in, client.IgnoreNotFound(err))
	return err == nil
}

// remove reports whether the object existed.
func (in *installation) remove(apiVersion, kind, namespace, name string) bool {
	err := in.server.Client.Delete(in.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}})
	program.Must(in, client.IgnoreNotFound(err))
	return err == nil
}
