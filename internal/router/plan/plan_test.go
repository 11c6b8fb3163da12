package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

const (
	declaresRed      = "resources: [{type: backend, definition: {name: red, retries: 3}}]"
	declaresOtherRed = "resources: [{type: backend, definition: {name: red, retries: 4}}]"
)

func TestSelection(t *testing.T) {
	team := &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}
	for name, selection := range map[string]v1alpha1.IngressSelection{
		"labels": {LabelSelector: team}, "namespaces": {NamespaceSelector: team}, "fields": {FieldSelector: "metadata.namespace!=blog"},
		"classes": {IngressClasses: []string{"public"}}, "hosts": {HostRegex: `^in\.`}, "opt-in": {OptIn: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Router.Spec.HAProxy.Ingresses.Select = &selection
			w.Objects.Namespaces = map[string]labels.Labels{"shop": labels.Set{"team": "a"}, "blog": labels.Set{}}
			selected := w.ingress("shop", "in", "in.example", mirroring.EnabledAnnotation, "TRUE")
			selected.Labels, selected.Class = source.Pairs{"team", "a"}, "public"
			w.ingress("blog", "out", "out.example")
			w.want("create frontend/lan-shop-in-lab")
		})
	}
}

func TestIngressesThatComeToTheSameNameGetOneEach(t *testing.T) {
	w := newWorld(t)
	w.ingress("a-b", "c", "first.example")
	w.ingress("a", "b-c", "second.example")
	decided := w.decide()
	if len(decided.Changes) != 2 || decided.Changes[0].Name == decided.Changes[1].Name {
		t.Fatalf("%+v", decided.Changes)
	}
	w.apply(decided.Changes)
	w.Objects.Ingresses = w.Objects.Ingresses[1:]
	w.want("remove frontend/lan-a-b-c-lab")
}

func TestTheOlderOfTwoEqualRulesWins(t *testing.T) {
	w := newWorld(t)
	w.ingress("shop", "older", "shop.example")
	w.ingress("shop", "newer", "shop.example", mirroring.BackendAnnotation, "green")
	w.want("create frontend/lan-shop-older-lab", "HostTaken newer")
}

func TestAnOversizedIngressKeepsItsFrontend(t *testing.T) {
	w := newWorld(t)
	rule := &w.ingress("shop", "big", "shop.example").Rules[0]
	w.want("create frontend/lan-shop-big-lab")
	rule.Paths = slices.Repeat(rule.Paths, 501)
	w.want("InvalidDefinition big")
}

func TestAnItemStaysWithItsConfigMap(t *testing.T) {
	w := newWorld(t)
	holder := w.configMap("holder", declaresRed)
	w.want("create backend/red")
	w.configMap("rival", declaresRed)
	slices.Reverse(w.Objects.ConfigMaps)
	w.want("NameTaken rival")
	holder.Text = "resources: ["
	w.want("InvalidDefinition holder", "NameTaken rival")
	holder.Text = "resources: []"
	w.want("update backend/red")
}

func TestFaultyDefinitionsAreNamed(t *testing.T) {
	const backend = "resources: [{type: backend, definition: %s}]"
	for text, phrase := range map[string]string{
		"":                                  `a list "resources"`,
		"resources:":                        `a list "resources"`,
		"just text":                         "must not be of the type string",
		"resources: [{type: listener}]":     "use frontend or backend",
		fmt.Sprintf(backend, "{name: a b}"): "definition.name",
		fmt.Sprintf(backend, "{name: a, two words: x}"):                       "cannot be the name of a field",
		fmt.Sprintf(backend, "{name: a, portico_hosts: x}"):                   "cannot be the name of a field",
		fmt.Sprintf(backend, "{name: a, stats_password: sécret}"):             "stats_password holds a character",
		fmt.Sprintf(backend, `{name: a, descr: "\a"}`):                        "descr holds a character",
		fmt.Sprintf(backend, "{name: a, a_acl: [{name: x}]}"):                 "write a table as",
		fmt.Sprintf(backend, "{name: a, a_acl: {item: {name: x}}}"):           "write a table as",
		fmt.Sprintf(backend, "{name: a}, ha_servers: [{type: node-service}]"): "with a serviceName",
	} {
		w := newWorld(t)
		w.configMap("faulty", text)
		if message := w.want("InvalidDefinition faulty").Problems[0].Message; !strings.Contains(message, phrase) || strings.Contains(message, "sécret") {
			t.Errorf("%s: got %q, want %q", text, message, phrase)
		}
	}
}

func TestYAMLIsReadAsKPCReadsIt(t *testing.T) {
	w := newWorld(t)
	w.configMap("quirks", "\ufeffshared: &shared {retries: 010, stats_enabled: On}\r\nresources:\r\n"+
		"- type: backend\r\n  definition: {<<: *shared, name: 80, Balance: source, agent_check: no, a_acl: [], errorfiles: {item: }, "+
		"server_timeout: 10_800_000}\r\n")
	want := []string{"+ balance: source", "+ name: 80", "+ retries: 8", "+ server_timeout: 10800000"}
	if got := w.want("create backend/80", "FlagIsOff quirks").Changes[0].Diff(); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

// The values are those that PHP's yaml_parse gives.
func TestRepeatsAreSettledAsKPCSettlesThem(t *testing.T) {
	w := newWorld(t)
	w.configMap("repeats", `
first: &first {name: other, balance: source, retries: 1}
second: &second {balance: uri, log: 2001-01-01, stats_enabled: "yes"}
resources:
- {type: backend, definition: {name: red, check_type: Basic}}
- {type: backend, definition: {name: red, <<: *first, <<: *second, retries: 2, retries: 3}}`)
	want := []string{"+ balance: source", "+ log: 2001-01-01", "+ name: red", "+ retries: 3", "+ stats_enabled: yes"}
	if got := w.want("create backend/red").Changes[0].Diff(); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestAdoption(t *testing.T) {
	const mark = "portico/v1 owner=%s target=%s for=ConfigMap/infra/red item=red"
	identical, owners := &v1alpha1.RouterAdoption{Unmarked: v1alpha1.AdoptUnmarkedIfIdentical}, &v1alpha1.RouterAdoption{Owners: []v1alpha1.Owner{"old"}}
	for name, test := range map[string]struct {
		descr, retries string
		adopt          *v1alpha1.RouterAdoption
		want           string
	}{
		"identical":             {"", "3", identical, "update backend/red"},
		"identical but unasked": {"", "3", nil, "NameTaken red"},
		"different":             {"", "4", identical, "NameTaken red"},
		"earlier owner":         {fmt.Sprintf(mark, "old", "firewall"), "4", owners, "update backend/red"},
		"other owner":           {fmt.Sprintf(mark, "other", "firewall"), "3", identical, "NameTaken red"},
		"other Router":          {fmt.Sprintf(mark, "lab", "second"), "3", owners, "NameTaken red"},
		"later format":          {"portico/v2 owner=lab", "3", identical, "NameTaken red"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Router.Spec.Adopt = test.adopt
			w.store(item.Backend, map[string]string{"name": "red", "retries": test.retries, "descr": test.descr})
			w.configMap("red", declaresRed)
			w.want(test.want)
		})
	}
}

func TestACopyOfKPCsNeighborIsNotAdopted(t *testing.T) {
	w := newWorld(t)
	w.peer()
	w.KPC = map[item.Key]object.Ref{{Kind: item.Neighbor, Name: "kpc-192.0.2.21"}: {Kind: object.Node, Name: "gone"}}
	for _, peer := range []string{"192.0.2.21", "192.0.2.99"} {
		row := item.RowOf(map[string]string{"peer": peer, "descr": "kpc-192.0.2.21"})
		w.Stored[item.FRR] = append(w.Stored[item.FRR], item.Stored{Key: item.Key{Kind: item.Neighbor, Name: peer}, Row: row})
	}
	if hold := w.decide().HeldRemovals; hold == nil || !slices.Equal(hold.Names, []string{"neighbor/192.0.2.21"}) {
		t.Fatalf("the removals are %+v", hold)
	}
}

func TestTheFirstStoredFormatOpens(t *testing.T) {
	const mark = "portico/v1 owner=lab target=firewall for="
	w := newWorld(t)
	w.store(item.Backend, map[string]string{
		"name": "red", "retries": "3", "balance": "source", "id": "101",
		"descr": mark + "ConfigMap/infra/red item=red", "portico_fields": "balance name retries",
	})
	w.configMap("red", declaresRed)
	w.store(item.Frontend, map[string]string{
		"name": "held", "secondary": "yes", "primary_frontend": "lan",
		"descr": mark + "Ingress/shop/held item=held -- a remark", "portico_hosts": "other.example shop.example",
	})
	w.Stored[item.HAProxy][4].Row.Append("a_actionitems", item.RowOf(map[string]string{"action": "use_backend", "use_backendbackend": "blue"}))
	w.ingress("blog", "older", "shop.example", mirroring.BackendAnnotation, "green")
	w.ingress("shop", "held", "shop.example")
	decided := w.want("update backend/red", "update frontend/held", "HostTaken older")
	if got := decided.Changes[0].Diff(); !slices.Equal(got, []string{"- balance: source"}) {
		t.Fatalf("got %q", got)
	}
}

func TestNothingGoesWhileAKindIsUnknown(t *testing.T) {
	for _, kind := range []object.Kind{object.ConfigMap, object.Ingress, object.Service, object.Node} {
		w := newWorld(t)
		w.configMap("red", declaresRed)
		gone := w.ingress("shop", "gone", "gone.example")
		w.want("create backend/red", "create frontend/lan-shop-gone-lab")
		w.planner.Note(gone.Ref, removal.Observed)
		w.Objects = &haproxy.Objects{Unknown: map[object.Kind]string{kind: "forbidden"}}
		w.want()
		w.Objects.Unknown = nil
		w.want("remove backend/red", "remove frontend/lan-shop-gone-lab")
	}
}

func TestABackendOutlastsTheFrontendsThatUseIt(t *testing.T) {
	w := newWorld(t)
	w.Router.Spec.DeleteAfter.Duration, w.Router.Spec.DeletionLimit = time.Minute, new(int32(0))
	declaring := w.configMap("red", declaresRed)
	w.ingress("infra", "app", "app.example", mirroring.BackendAnnotation, "red")
	w.want("create backend/red", "create frontend/lan-infra-app-lab")

	w.Objects = &haproxy.Objects{}
	w.planner.Note(declaring.Ref, removal.Observed)
	hold := w.want().HeldRemovals
	w.now = w.now.Add(time.Hour)
	w.want()
	w.Router.Annotations = map[string]string{v1alpha1.ApproveAnnotation: hold.ID}
	w.want("remove backend/red", "remove frontend/lan-infra-app-lab")
}

func TestAHoldLastsWhileItsPackageCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.Router.Spec.DeletionLimit = new(int32(1))
	w.peer()
	w.ingress("shop", "a", "a.example")
	w.ingress("shop", "b", "b.example")
	w.want("create frontend/lan-shop-a-lab", "create frontend/lan-shop-b-lab")
	w.Objects.Ingresses = nil
	w.want()
	w.ingress("shop", "a", "a.example") // What is left of the hold is within the limit.
	held := w.want().HeldRemovals

	w.Router.Status.HeldRemovals = held
	w.planner = plan.New(w.Router)
	stored := w.Stored[item.HAProxy]
	delete(w.Stored, item.HAProxy)
	w.want()
	w.Stored[item.HAProxy] = stored
	if hold := w.want().HeldRemovals; hold == nil || hold.ID != held.ID {
		t.Fatalf("the hold went from %+v to %+v", held, hold)
	}

	w.Router.Spec.HAProxy = nil
	delete(w.Stored, item.HAProxy)
	if hold := w.want().HeldRemovals; hold != nil {
		t.Fatalf("a Router without haproxy holds %+v", hold)
	}
}

func TestTheItemsOfADroppedSectionStay(t *testing.T) {
	w := newWorld(t)
	w.configMap("red", declaresRed)
	w.want("create backend/red")
	w.Router.Spec.HAProxy.Declared, w.Objects.ConfigMaps = nil, nil
	w.want()
}

func TestAConfigMapIsParsedOnce(t *testing.T) {
	w := newWorld(t)
	declaring := w.configMap("red", declaresRed)
	w.want("create backend/red")
	short := testing.AllocsPerRun(1, func() { w.decide() })
	declaring.Text += "\nunused: [" + strings.Repeat("word, ", 1000) + "]"
	if long := testing.AllocsPerRun(1, func() { w.decide() }); long > short+100 {
		t.Fatalf("a longer text raises the allocations of each decision from %.0f to %.0f", short, long)
	}
}

// BenchmarkDecide measures one pass over Ingresses that are all written.
func BenchmarkDecide(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w := newWorld(b)
			for i := range size {
				w.ingress("shop", fmt.Sprint("app", i), fmt.Sprintf("app%d.example", i))
			}
			w.apply(w.decide().Changes)
			for b.Loop() {
				w.decide()
			}
		})
	}
}
