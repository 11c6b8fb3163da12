package plan_test

import (
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// withRival returns a world in which the namespace blog waits for the host of an Ingress in shop.
func withRival(t *testing.T) (w *world, holder, rival *haproxy.Ingress) {
	w, _ = withApps(t, 0)
	holder = w.ingress("shop", "holder", "shop.example")
	w.want("create frontend/lan-shop-holder-lab")
	rival = w.ingress("blog", "rival", "shop.example", mirroring.BackendAnnotation, "green")
	w.want("HostTaken rival")
	return w, holder, rival
}

// wantQuiet demands that nothing is written for an hour, nor after a restart, and that there are these problems.
func (w *world) wantQuiet(problems ...string) {
	w.Helper()
	for range 2 {
		w.want(problems...)
		w.now = w.now.Add(time.Hour)
		w.want(problems...)
		w.restart()
	}
}

func TestAHostDoesNotPassToARival(t *testing.T) {
	w, holder, _ := withRival(t)
	w.delete(holder.Ref)
	w.wantQuiet("NameHeld rival")
	w.wantHeld("frontend/lan-shop-holder-lab")

	w.ingress("shop", "holder", "shop.example")
	w.want("HostTaken rival")
	w.wantHeld()

	w.delete(holder.Ref)
	w.wantHeld("frontend/lan-shop-holder-lab")()
	w.want("create frontend/lan-blog-rival-lab", "remove frontend/lan-shop-holder-lab")
}

func TestAHostThatIsEditedAwayDoesNotPassToARival(t *testing.T) {
	w, holder, rival := withRival(t)
	// With the holder on its backend, the rival would be a welcome guest if the holder still sent the host there.
	holder.Rules[0].Host, holder.Annotations = "moved.example", rival.Annotations
	w.planner.Note(holder.Ref, removal.Observed)
	w.want("update frontend/lan-shop-holder-lab", "NameHeld rival")
	w.wantQuiet("NameHeld rival")

	w.delete(rival.Ref)
	w.wantQuiet()
	w.ingress("blog", "rival", "shop.example", mirroring.BackendAnnotation, "green")
	w.wantQuiet("NameHeld rival")

	w.wantHeld("host/shop.example")()
	w.want("update frontend/lan-shop-holder-lab", "create frontend/lan-blog-rival-lab")
	w.wantHeld()
}

func TestAGuestWithOtherRulesDoesNotBecomeTheHolder(t *testing.T) {
	w, holder, guest := withRival(t)
	guest.Annotations, guest.Rules[0].Paths[0].Text = nil, "/blog"
	w.want("create frontend/lan-blog-rival-lab")
	holder.Rules[0].Host = "moved.example"
	w.want("update frontend/lan-shop-holder-lab", "NameHeld rival")
	w.wantQuiet("NameHeld rival")
	holder.Rules[0].Host = "shop.example"
	w.want("update frontend/lan-shop-holder-lab")
	w.wantHeld()
}

func TestAHostThatNobodyWaitedForIsFree(t *testing.T) {
	w, holder, rival := withRival(t)
	w.delete(holder.Ref, rival.Ref)
	w.want()
	w.ingress("blog", "later", "shop.example", mirroring.BackendAnnotation, "green")
	w.want("NameHeld later")
	w.now = w.now.Add(delay)
	w.want("create frontend/lan-blog-later-lab", "remove frontend/lan-shop-holder-lab")
}

func TestAHeldFrontendKeepsItsHost(t *testing.T) {
	w, apps := withApps(t, 10)
	w.delete(apps...)
	w.wait(time.Hour)
	w.ingress("blog", "later", "app0.example", mirroring.BackendAnnotation, "green")
	w.wantQuiet("NameHeld later")
}

func TestApplicationsMoveToAnotherNamespaceUnasked(t *testing.T) {
	w, apps := withApps(t, 10)
	api := w.ingress("shop", "api", "app0.example", mirroring.BackendAnnotation, "green")
	api.Rules[0].Paths[0].Text = "/app/api"
	w.wantItems(11, 0)
	for _, old := range w.Objects.Ingresses {
		moved := *old
		moved.Ref.Namespace = "store"
		w.Objects.Ingresses = append(w.Objects.Ingresses, &moved)
	}
	w.settle()
	w.delete(append(apps, api.Ref)...)
	if problems := w.wait(delay).Problems; len(problems) > 0 {
		t.Fatal(problems)
	}
	w.wantItems(11, 0)
}

func TestAHostMovesOutOfAnIngressUnasked(t *testing.T) {
	w, holder, guest := withRival(t)
	guest.Annotations = nil
	w.settle()
	holder.Rules[0].Host = "moved.example"
	w.want("update frontend/lan-shop-holder-lab", "NameHeld rival")
	w.now = w.now.Add(delay)
	w.want("update frontend/lan-shop-holder-lab", "update frontend/lan-blog-rival-lab")
}

func TestADeclaredItemPassesToAnotherNamespace(t *testing.T) {
	const serverless = "resources: [{type: backend, definition: {name: red}, ha_servers: [{type: node-service, serviceName: none, servicePort: 80}]}]"
	const served = "resources: [{type: backend, definition: {name: red}, ha_servers: [{type: node-static, definition: {name: one}}]}]"
	for name, test := range map[string]struct {
		holder, rival string
		used, held    bool
		problems      []string
	}{
		"move":            {declaresRed, declaresRed, false, false, []string{"NameHeld rival"}},
		"move in use":     {declaresRed, declaresRed, true, false, []string{"InUse holder", "NameHeld rival"}},
		"takeover":        {declaresRed, declaresOtherRed, false, true, []string{"NameHeld rival"}},
		"takeover in use": {declaresRed, declaresOtherRed, true, true, []string{"InUse holder", "NameHeld rival"}},
		"missing Service": {served, serverless, false, true, []string{"NoAddress rival", "NameHeld rival"}},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withApps(t, 0)
			w.Router.Spec.HAProxy.TrustedNamespaces = []string{"infra", "team"}
			holder := w.configMap("holder", test.holder)
			if test.used {
				w.ingress("infra", "app", "app.example", mirroring.BackendAnnotation, "red")
			}
			w.settle()
			w.configMap("rival", test.rival).Ref.Namespace = "team"
			w.settle()
			w.delete(holder.Ref)
			w.want(test.problems...)
			if test.held {
				w.wantQuiet(test.problems...)
				w.configMap("holder", test.holder)
				w.wantHeld()
				w.delete(holder.Ref)
				w.wantHeld("backend/red")()
			}
			w.now = w.now.Add(delay)
			if changes := w.decide().Changes; len(changes) != 1 || changes[0].Object.Name != "rival" || changes[0].OnlyMarks() == test.held {
				t.Fatalf("it plans %+v", changes)
			}
		})
	}
}
