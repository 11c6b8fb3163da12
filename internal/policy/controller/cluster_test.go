package controller_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/controller"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// settle is long enough for a sync and the audit that follows it.
const settle = 3 * time.Second

// cluster adds to the in-memory API server the one thing that the part needs of admission: the answer to a probe.
type cluster struct {
	*parttest.Cluster
	*testing.T

	server    http.RoundTripper
	pluginOff atomic.Bool
}

func inCluster(t *testing.T, test func(c *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Cluster: parttest.New(t), T: t}
		c.server, c.Env.Cluster.HTTP.Transport = c.Env.Cluster.HTTP.Transport, c
		test(c)
	})
}

// RoundTrip refuses a probe with the message of the stored ValidatingAdmissionPolicy that the probe names, if there is one.
func (c *cluster) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.server.RoundTrip(request)
	query, probed := request.URL.Query(), &admissionv1.ValidatingAdmissionPolicy{}
	if err != nil || !query.Has("dryRun") || c.pluginOff.Load() {
		return response, err
	}
	if err := c.Client.Get(request.Context(), client.ObjectKey{Name: query.Get("fieldManager")}, probed); err != nil {
		return response, client.IgnoreNotFound(err)
	}
	cause := errors.New(probed.Name + " denied the request: " + probed.Spec.Validations[0].MessageExpression)
	status := apierrors.NewForbidden(schema.GroupResource{Resource: "exposurepolicies"}, "", cause).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	response.StatusCode, response.Body = http.StatusForbidden, io.NopCloser(bytes.NewReader(body))
	return response, err
}

func (c *cluster) start() (stop func()) {
	stop = c.Go(func(ctx context.Context) { controller.Run(ctx, c.Env) })
	parttest.Advance(settle)
	return stop
}

func (c *cluster) apply(manifests string) {
	c.Apply(manifests)
	parttest.Advance(settle)
}

func policy(name, spec string) string {
	return "{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: " + name + "}, spec: {" + spec + "}}\n---\n"
}

func named(name string) *v1alpha1.ExposurePolicy {
	return &v1alpha1.ExposurePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// wantAdmission demands that exactly these have both a ValidatingAdmissionPolicy and a binding.
func (c *cluster) wantAdmission(want ...string) {
	c.Helper()
	var policies admissionv1.ValidatingAdmissionPolicyList
	var bindings admissionv1.ValidatingAdmissionPolicyBindingList
	program.Must(c, errors.Join(c.Client.List(c.Context(), &policies), c.Client.List(c.Context(), &bindings)))
	var got []string
	for _, one := range policies.Items {
		got = append(got, strings.TrimSuffix(one.Name, suffix))
	}
	for _, one := range bindings.Items {
		got = append(got, strings.TrimSuffix(one.Name, suffix))
	}
	if !slices.Equal(got, slices.Concat(want, want)) {
		c.Fatalf("the admission policies and then the bindings are %q, want each to be %q", got, want)
	}
}
