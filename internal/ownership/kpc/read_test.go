package kpc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// failing cannot list one type.
type failing struct {
	client.Reader
	list string
}

func (f failing) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if fmt.Sprintf("%T", list) == f.list {
		return errors.New("connection refused")
	}
	return f.Reader.List(ctx, list, options...)
}

func TestKPCHasStoppedOnlyWhenThatIsSeen(t *testing.T) {
	const store = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-store}}\n---\n"
	spec := func(env string) string {
		return "spec: {containers: [{name: main, image: 'registry.example:5000/kubernetes-pfsense-controller:v0.5.14', env: [" + env + "]}]}"
	}
	deployment := func(replicas, env string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kube-system, name: kpc}, " +
			"spec: {replicas: " + replicas + ", template: {" + spec(env) + "}}}"
	}
	pod := func(phase string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {namespace: kube-system, name: kpc}, " + spec("") + ", status: {phase: " + phase + "}}"
	}
	for name, test := range map[string]struct {
		objects, unlistable string
		want                fault.Reason
	}{
		"scaled down":          {objects: store + deployment("0", "")},
		"an evicted pod":       {objects: store + pod("Failed")},
		"another installation": {objects: store + deployment("1", "{name: CONTROLLER_NAME, value: second}")},
		"a name not known": {
			objects: store + deployment("1", "{name: CONTROLLER_NAME, valueFrom: {configMapKeyRef: {name: a, key: b}}}"), want: kpc.Running,
		},
		"no pod yet":           {objects: store + deployment("null", ""), want: kpc.Running},
		"a pod on a lost node": {objects: store + pod("Unknown"), want: kpc.Running},
		"no store":             {objects: deployment("0", ""), want: kpc.Unreadable},
		"Deployments unknown":  {objects: store, unlistable: "*v1.DeploymentList", want: kpc.Unreadable},
		"pods unknown":         {objects: store, unlistable: "*v1.PodList", want: kpc.Unreadable},
	} {
		set := manifest.Read([]string{"-"}, strings.NewReader(test.objects))
		if len(set.Errors) > 0 {
			t.Fatal(set.Errors)
		}
		reader := failing{manifest.NewClient(set, scheme.Scheme), test.unlistable}
		state, err := kpc.Read(t.Context(), reader, v1alpha1.KPCAdoption{Namespace: kpc.DefaultNamespace, Name: kpc.DefaultName})
		if err == nil {
			err = state.Running
		}
		if (err == nil) != (test.want == "") || (err != nil && fault.ReasonOf(err) != test.want) {
			t.Errorf("%s: got %v, want the reason %q", name, err, test.want)
		}
	}
}
