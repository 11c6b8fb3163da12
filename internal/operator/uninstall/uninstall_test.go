package uninstall_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator/uninstall"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: portico-system, name: portico}, spec: {replicas: 2}}"

func target(name, finalizers string) string {
	return `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: ` + name + `, finalizers: [` + finalizers + `]},
  spec: {owner: a, domains: [a.example], builtin: {}}}`
}

func operatorPod(phase corev1.PodPhase) string {
	return `{apiVersion: v1, kind: Pod, status: {phase: ` + string(phase) + `}, metadata: {namespace: portico-system, name: operator,
  labels: {app.kubernetes.io/name: portico, app.kubernetes.io/component: operator}}}`
}

// inCluster runs a test against a server whose DNSTarget lan has one finalizer of Portico's and one of another program's.
func inCluster(t *testing.T, test func(*testing.T, *apiserver.Server)) {
	synctest.Test(t, func(t *testing.T) {
		server := apiserver.New(t)
		server.Apply(target("lan", "portico.dev/records, example.com/backup"))
		test(t, server)
	})
}

func prepare(t *testing.T, server *apiserver.Server) (output string, err error) {
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out strings.Builder
	err = uninstall.Prepare(ctx, cluster, &out)
	return out.String(), err
}

func wantFinalizers(t *testing.T, server *apiserver.Server, want ...string) {
	t.Helper()
	var lan v1alpha1.DNSTarget
	program.Must(t, server.Client.Get(t.Context(), client.ObjectKey{Name: "lan"}, &lan))
	if !slices.Equal(lan.Finalizers, want) {
		t.Errorf("the finalizers are %q, want %q", lan.Finalizers, want)
	}
}

func TestFinalizersGoOnlyAfterTheOperatorHasStopped(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.Apply(deployment + "\n---\n" + operatorPod(corev1.PodRunning) + "\n---\n" + target("plain", ""))
		if _, err := prepare(t, server); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("while the pod runs: got %v, want a time-out", err)
		}
		var scaled appsv1.Deployment
		program.Must(t, server.Client.Get(t.Context(), client.ObjectKey{Namespace: apiserver.Namespace, Name: "portico"}, &scaled))
		if *scaled.Spec.Replicas != 0 {
			t.Errorf("the Deployment has %d replicas", *scaled.Spec.Replicas)
		}
		wantFinalizers(t, server, "portico.dev/records", "example.com/backup")

		time.AfterFunc(10*time.Second, func() { server.Apply(operatorPod(corev1.PodSucceeded)) })
		output, err := prepare(t, server)
		if err != nil || !strings.HasSuffix(output, "to end.\nReleased DNSTarget lan.\n") {
			t.Errorf("got %q and %v", output, err)
		}
		wantFinalizers(t, server, "example.com/backup")
		if writes := server.Writes("dnstargets"); len(writes) != 1 {
			t.Errorf("want one write, to lan, and got %v", writes)
		}
	})
}

func TestAServiceCanBeDeletedAfterwards(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.Apply("{apiVersion: v1, kind: Service, metadata: {namespace: edge, name: portico-a, finalizers: [portico.dev/source-ranges]}}")
		output, err := prepare(t, server)
		if err != nil || !strings.Contains(output, "Released Service edge/portico-a.") {
			t.Errorf("got %q and %v", output, err)
		}
		var service corev1.Service
		program.Must(t, server.Client.Get(t.Context(), client.ObjectKey{Namespace: "edge", Name: "portico-a"}, &service))
		if len(service.Finalizers) > 0 {
			t.Errorf("the finalizers are %q", service.Finalizers)
		}
	})
}

func TestAPodPastItsGracePeriodIsNotAwaited(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.Apply(strings.Replace(operatorPod(corev1.PodRunning), "name: operator,", "name: operator, finalizers: [example.com/node],", 1))
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: apiserver.Namespace, Name: "operator"}}
		program.Must(t, server.Client.Delete(t.Context(), pod))
		_, err := prepare(t, server)
		program.Must(t, err)
		wantFinalizers(t, server, "example.com/backup")
	})
}

func TestAMissingDeploymentOrCRDIsNoFailure(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.UninstallCRD("clusterdnses.portico.dev")
		output, err := prepare(t, server)
		if err != nil || !strings.Contains(output, "There is no Deployment portico-system/portico") {
			t.Errorf("got %q and %v", output, err)
		}
		wantFinalizers(t, server, "example.com/backup")
	})
}

func TestAForbiddenResource(t *testing.T) {
	for resource, test := range map[string]struct {
		failure string
		left    []string
	}{
		"deployments":  {"stopping the Deployment", []string{"portico.dev/records", "example.com/backup"}},
		"pods":         {"waiting for the operator's pods", []string{"portico.dev/records", "example.com/backup"}},
		"clusterdnses": {"removing finalizers from the kind ClusterDNS", []string{"example.com/backup"}},
	} {
		t.Run(resource, func(t *testing.T) {
			inCluster(t, func(t *testing.T, server *apiserver.Server) {
				server.Forbid(resource)
				if _, err := prepare(t, server); err == nil || !strings.Contains(err.Error(), test.failure) {
					t.Errorf("got %v, want %q", err, test.failure)
				}
				wantFinalizers(t, server, test.left...)
			})
		})
	}
}

func TestAFinalizerAddedMeanwhileStays(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		var added bool
		server.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Resource == "dnstargets" && request.Verb == "patch" && !added {
				added = true
				server.Apply(target("lan", "portico.dev/records, example.com/backup, example.com/late"))
			}
			return nil
		})
		_, err := prepare(t, server)
		program.Must(t, err)
		wantFinalizers(t, server, "example.com/backup", "example.com/late")
	})
}

// rollingOut is a ready operator with these parts, and a ClusterDNS whose status says that it rolls a Corefile out.
func rollingOut(parts string) string {
	return strings.Replace(operatorPod(corev1.PodRunning), "status: {",
		`spec: {containers: [{name: portico, args: [run, "--parts=`+parts+`"]}]}, status: {conditions: [{type: Ready, status: "True"}], `, 1) + `
---
{apiVersion: portico.dev/v1alpha1, kind: ClusterDNS, metadata: {name: default}, spec: {corefile: "."},
 status: {conditions: [{type: Progressing, status: "True", reason: RollingOut, message: "", lastTransitionTime: "2000-01-01T00:00:00Z"}]}}`
}

func TestARolloutOfTheCorefileIsNotCutShort(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.Apply(rollingOut("clusterdns,dns"))
		failures := 1
		server.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Resource == "clusterdnses" && failures > 0 {
				failures--
				return apierrors.NewInternalError(errors.New("etcd has no leader"))
			}
			return nil
		})
		if output, err := prepare(t, server); err == nil || !strings.Contains(err.Error(), "rolling a Corefile out") || output != "" {
			t.Errorf("got %q and %v", output, err)
		}
		// Without an operator, there is nothing to wait for.
		program.Must(t, server.Client.Delete(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "portico-system", Name: "operator"}}))
		if _, err := prepare(t, server); err != nil {
			t.Error(err)
		}
	})
}

func TestTheStatusOfAPartThatIsSwitchedOffIsNotAwaited(t *testing.T) {
	inCluster(t, func(t *testing.T, server *apiserver.Server) {
		server.Apply(deployment + "\n---\n" + rollingOut("dns"))
		if output, _ := prepare(t, server); !strings.Contains(output, "Scaled the Deployment") {
			t.Errorf("got %q", output)
		}
	})
}
