package stored

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/testr"
	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// restored is an API server in process that holds a sample of a cluster.
type restored struct {
	*apiserver.Server

	t       *testing.T
	objects []*unstructured.Unstructured
}

func objectsIn(t *testing.T, text string) (objects []*unstructured.Unstructured) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := &unstructured.Unstructured{}
		program.Must(t, yaml.Unmarshal([]byte(document+"\n"), object))
		objects = append(objects, object)
	}
	return objects
}

// restore sets the clock to the sample's time. The server gives new UIDs, which then replace the old ones wherever they are stored.
func restore(t *testing.T, samples string) *restored {
	text := string(read(t, samples, "cluster.yaml"))
	first := objectsIn(t, text)
	for _, object := range first {
		time.Sleep(time.Until(object.GetCreationTimestamp().Add(10 * time.Second)))
	}
	r := &restored{Server: apiserver.New(t), t: t}
	for _, object := range first {
		r.put(object)
		text = strings.ReplaceAll(text, string(object.GetUID()), string(r.get(object).GetUID()))
	}
	r.objects = objectsIn(t, text)
	for _, object := range r.objects {
		r.put(object)
	}
	return r
}

func (r *restored) put(object *unstructured.Unstructured) {
	object = object.DeepCopy()
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetCreationTimestamp(metav1.Time{})
	text, err := object.MarshalJSON()
	program.Must(r.t, err)
	r.Apply(string(text))
}

func (r *restored) get(object *unstructured.Unstructured) *unstructured.Unstructured {
	present := &unstructured.Unstructured{}
	present.SetGroupVersionKind(object.GroupVersionKind())
	program.Must(r.t, r.Client.Get(r.t.Context(), client.ObjectKeyFromObject(object), present))
	return present
}

// operate runs all parts for a minute. The Router's password is the one that the sample records as refused.
func (r *restored) operate() {
	r.Apply(secret("firewall", map[string]string{"username": "admin", "password": "wrong"}))
	cluster, err := kube.Connect(r.Config(), apiserver.Namespace)
	program.Must(r.t, err)
	options := operator.Options{
		Parts: operator.PartNames(), Resync: 20 * time.Second, Out: io.Discard, Log: testr.New(r.t), Image: "example.test/portico:1",
		Pods: r, DNSInProcess: true, Transport: appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != "" {
				r.t.Error("a password that was refused has been sent again")
			}
			w.WriteHeader(http.StatusServiceUnavailable)
		})},
	}
	defer background.Go(r.t.Context(), func(ctx context.Context) {
		if err := operator.RunCluster(ctx, options, cluster); err != nil && !errors.Is(err, context.Canceled) {
			r.t.Error(err)
		}
	})()
	parttest.Advance(time.Minute)
}

// Exchange answers as a CoreDNS that has loaded the ConfigMaps beside it.
func (r *restored) Exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg {
	var pods corev1.PodList
	program.Must(r.t, r.Client.List(context.WithoutCancel(ctx), &pods))
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return strings.HasPrefix(address, pod.Status.PodIP+":") })
	if i < 0 {
		return nil
	}
	var text string
	for name, key := range map[string]string{"coredns": "Corefile", "coredns-custom": "portico.server"} {
		var configMap corev1.ConfigMap
		if r.Client.Get(ctx, client.ObjectKey{Namespace: pods.Items[i].Namespace, Name: name}, &configMap) == nil {
			text += configMap.Data[key]
		}
	}
	answer, name := new(dns.Msg).SetReply(query), query.Question[0].Name
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1]+"." == name {
			answer.Authoritative, answer.Answer = true, []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name}, A: net.ParseIP(fields[0])}}
		}
	}
	return answer
}

func (*restored) Listens(context.Context, string) bool { return true }

// within reports whether all of part is in whole, which may have gained defaults.
func within(part, whole any) bool {
	fields, isMap := part.(map[string]any)
	if !isMap {
		return equality.Semantic.DeepEqual(part, whole)
	}
	others, _ := whole.(map[string]any)
	for name, value := range fields {
		if !within(value, others[name]) {
			return false
		}
	}
	return true
}

func TestTheCRDsAndTypesKeepEveryField(t *testing.T) {
	forEachVersion(t, func(t *testing.T, samples string) {
		synctest.Test(t, func(t *testing.T) {
			r, kinds := restore(t, samples), map[string]bool{}
			for _, object := range r.objects {
				if object.GroupVersionKind().GroupVersion() != v1alpha1.GroupVersion {
					continue
				}
				kinds[object.GetKind()] = true
				present := r.get(object)
				if !within(object.Object["spec"], present.Object["spec"]) || !reflect.DeepEqual(object.Object["status"], present.Object["status"]) {
					t.Errorf("%v\nis stored as\n%v", object, present)
				}
				typed, err := r.Client.Scheme().New(object.GroupVersionKind())
				program.Must(t, err)
				program.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true))
			}
			if len(kinds) != 5 {
				t.Errorf("the sample has only %v", kinds)
			}
		})
	})
}

// migrations are the writes that a version's objects need once.
var migrations = map[string][]string{"db2c1f4": {
	// The node ports led around the source ranges, and are closed.
	"change Service portico-internal", "patch services portico-internal",
	// These have no version, and are rewritten.
	"change ValidatingAdmissionPolicy external-ips.no-external-ips.exposure.portico.dev",
	"update validatingadmissionpolicies external-ips.no-external-ips.exposure.portico.dev",
	// These are new.
	"create configmaps portico-ranges-internal",
	"patch validatingadmissionpolicies portico-internal.nginx-guards", "patch validatingadmissionpolicybindings portico-internal.nginx-guards",
}}

func TestTheOperatorTakesOverWithNoNeedlessWrite(t *testing.T) {
	forEachVersion(t, func(t *testing.T, samples string) {
		want := slices.Sorted(slices.Values(migrations[filepath.Base(samples)]))
		synctest.Test(t, func(t *testing.T) {
			r := restore(t, samples)
			r.operate()
			var changed []string
			for _, object := range r.objects {
				present := r.get(object)
				for _, field := range []string{"spec", "data", "rules"} {
					if !within(object.Object[field], present.Object[field]) {
						t.Logf("the %s of %s was\n%v\nand is\n%v", field, object.GetName(), object.Object[field], present.Object[field])
						changed = append(changed, "change "+object.GetKind()+" "+object.GetName())
					}
				}
				// This API server runs no admission policy, which an ExposurePolicy rightly reports.
				if before, after := verdictOf(object), verdictOf(present); before != after && object.GetKind() != "ExposurePolicy" {
					t.Errorf("%s %s had %s, and has %s:\n%v", object.GetKind(), object.GetName(), before, after, present.Object["status"])
				}
			}
			for _, write := range r.Writes() {
				if write.Subresource != "status" && write.Resource != "events" && !write.DryRun {
					changed = append(changed, write.Verb+" "+write.Resource+" "+write.Name)
				}
			}
			if slices.Sort(changed); !slices.Equal(changed, want) {
				t.Errorf("got %q, want %q", changed, want)
			}
		})
	})
}

// verdictOf returns what a status says that an upgrade must keep.
func verdictOf(object *unstructured.Unstructured) string {
	held, _, _ := unstructured.NestedString(object.Object, "status", "heldRemovals", "id")
	ranges, _, _ := unstructured.NestedStringSlice(object.Object, "status", "allowedSourceRanges")
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	words := slices.Concat(ranges, []string{held})
	for _, condition := range conditions {
		if fields := condition.(map[string]any); fields["type"] == "Ready" {
			words = append(words, fmt.Sprint(fields["status"], " ", fields["reason"]))
		}
	}
	return strings.Join(words, " ")
}

// Traefik's sidecars read these, and the operator does not.
func TestTheHoldersOfPathsOpenWhole(t *testing.T) {
	data := map[string]string{"holders.json": strings.TrimSpace(string(read(t, "testdata/later/holders.json")))}
	holders, err := traefik.ReadHolders(data)
	if err != nil || holders["app.home.example/"] != "shop" || !reflect.DeepEqual(traefik.HoldersData(holders), data) {
		t.Errorf("read %q (%v)", holders, err)
	}
}
