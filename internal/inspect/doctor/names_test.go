package doctor_test

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	host   = "shop.home.example"
	target = `
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: homelab, domains: [home.example], builtin: {}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: site, namespace: shop, annotations: {team: web}}
`
	unread = "? names: DNSTarget/lan: its backend could not be read"
)

var route = object.Ref{Kind: object.HTTPRoute, Namespace: "shop", Name: "site"}

type change func(*doctor.Preview)

func failing(reason fault.Reason) change {
	return func(p *doctor.Preview) { p.Failure = fault.New(reason, "no") }
}

func withProblem(reason fault.Reason) change {
	return func(p *doctor.Preview) {
		p.Problems = []reconcile.Problem{{Name: host, Object: route, Reason: reason, Message: "why"}}
	}
}

func due(state plan.State) change {
	return func(p *doctor.Preview) { p.Lines[0].State, p.Lines[0].After = state, &record.Entry{Name: host} }
}

// holding has the route's name in a zone that also has a hand-made TXT record.
func holding(name string, kind record.Type, value string) change {
	return func(p *doctor.Preview) {
		p.Target.Spec.Domains, p.Target.Spec.Builtin = []string{"home.example"}, &v1alpha1.BuiltinBackend{}
		p.Lines[0].Stored = record.Entry{Name: name, Records: record.Sets{{Type: kind, Values: []string{value}}}}
		p.Others = map[string]record.Sets{"wiki." + host: {{Type: record.TXT, Values: []string{"hello"}}}}
	}
}

func reported(status metav1.ConditionStatus, also change) change {
	return func(p *doctor.Preview) {
		p.Target.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionBackendReachable, Status: status, Reason: "WriteFailed", Message: "full"}}
		also(p)
	}
}

// previewCases each change the preview of one published name. Files cannot tell those that are onlyLive.
var previewCases = []struct {
	change   change
	onlyLive bool
	want     []string
}{
	{func(*doctor.Preview) {}, false, nil},
	{failing(fault.Unreachable), false, []string{"BackendUnreachable DNSTarget/lan: no", unread}},
	{failing(fault.ServiceDisabled), false, []string{"BackendDisabled DNSTarget/lan", unread}},
	{failing(fault.AuthenticationFailed), false, []string{"BackendRefusesLogin DNSTarget/lan", unread}},
	{failing(fault.ZoneNotFound), false, []string{"BackendFaulty DNSTarget/lan", unread}},
	{reported(metav1.ConditionTrue, failing(fault.Unreachable)), false, []string{"? backends, names: DNSTarget/lan: no. The operator last reported"}},
	{reported(metav1.ConditionFalse, func(*doctor.Preview) {}), false, []string{"BackendFaulty DNSTarget/lan: the operator reports: full"}},
	{func(p *doctor.Preview) {
		p.Failure = fault.New(fault.InvalidSecret, "%w", apierrors.NewUnauthorized("not you"))
	}, false, []string{"? backends, names: DNSTarget/lan: not you"}},
	{func(p *doctor.Preview) { p.Unreadable = []string{"forbidden"} }, false, []string{"? names: forbidden"}},
	{withProblem(plan.NameHeld), false, []string{"NameConflict HTTPRoute/shop/site: shop.home.example in DNSTarget/lan: why"}},
	{func(p *doctor.Preview) {
		p.Problems = []reconcile.Problem{{Reason: ownership.SharedOwner, Message: "a twin"}}
	}, false, []string{"SharedOwner DNSTarget/lan: a twin"}},
	{withProblem(plan.TargetNotAllowed), false, []string{"NameRefused HTTPRoute/shop/site"}},
	{withProblem(plan.StaleRecord), true, []string{"NameStale HTTPRoute/shop/site"}},
	{withProblem(plan.NoAddress), true, []string{"NameWithoutAddress HTTPRoute/shop/site"}},
	{func(p *doctor.Preview) { p.Lines[0].State = "" }, false, []string{"NameOutsideTargets HTTPRoute/shop/site: shop.home.example"}},
	{due(plan.Pending), true, []string{"NameDiffers HTTPRoute/shop/site"}},
	{func(p *doctor.Preview) { p.Repair = "not served" }, true, []string{"NameDiffers DNSTarget/lan: not served"}},
	{func(p *doctor.Preview) { p.Repair, p.Target.Spec.DryRun = "not served", true }, false, nil},
	{due(plan.Held), true, []string{"RemovalsHeld DNSTarget/lan"}},
	{holding(host, record.CNAME, "lb.home.example"), false, []string{"AliasLeadsNowhere HTTPRoute/shop/site: shop.home.example in DNSTarget/lan is an alias"}},
	{holding(host, record.CNAME, "lb.cloud.example"), false, nil},
	{holding("_acme-challenge."+host, record.CNAME, "acme.home.example"), false, nil},
	{holding("*."+host, record.A, "10.0.0.1"), false, []string{"WildcardHidden HTTPRoute/shop/site: wiki.shop.home.example in DNSTarget/lan has no address"}},
}

func diagnoseNames(t *testing.T, from doctor.Source, apply change) doctor.Report {
	from.Previews = []doctor.Preview{{
		Target: &v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: "lan"}},
		Lines:  []plan.Line{{State: plan.Published, Stored: record.Entry{Name: host}, Claimants: []object.Ref{route}}},
	}}
	apply(&from.Previews[0])
	return diagnose(t, from, doctor.Suppression{})
}

func TestPreviews(t *testing.T) {
	for _, test := range previewCases {
		t.Run(strings.Join(test.want, " "), func(t *testing.T) {
			want(t, diagnoseNames(t, asCluster(target), test.change), test.want...)
			if test.onlyLive {
				test.want = nil
			}
			want(t, diagnoseNames(t, asFiles(target), test.change), test.want...)
		})
	}
}

func TestFilesNeedNotHoldABackendsSecret(t *testing.T) {
	want(t, diagnoseNames(t, asFiles(target), failing(fault.InvalidSecret)), "? backends, names")
	want(t, diagnoseNames(t, asCluster(target), failing(fault.InvalidSecret)), "BackendFaulty", unread)
}

func TestARouteCanSuppress(t *testing.T) {
	want(t, diagnoseNames(t, asCluster(edit(t, target, "team: web", "portico.dev/ignore: NameConflict")), withProblem(plan.NameHeld)))
}
