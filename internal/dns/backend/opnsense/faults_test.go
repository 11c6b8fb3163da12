package opnsense_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

func ok(body string) standin.Fault { return standin.Answer(http.StatusOK, body) }

func TestPaging(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		const count = 2100
		var ids []string
		for i := range count {
			ids = append(ids, f.AddHost(fmt.Sprint("n", i, ".many.example"), "192.0.2.9", ""))
		}
		f.Apply()
		f.apply(f.set(app, "192.0.2.10")) // Its row is on the third page.
		found := 0
		for name := range f.entries {
			if strings.HasSuffix(name, ".many.example") {
				found++
			}
		}
		f.equal("the number of names", found, count)

		f.Inject("settings/search_host", standin.Pass, ok(`{"rows":[],"total":2101}`))
		f.wantReadFault(fault.BadReply, "1000 rows for a total of 2101")
		// This keeps the total, and moves a row from the second page to the first.
		f.Inject("settings/search_host", standin.Pass, standin.Meanwhile(func() {
			f.RemoveHost(ids[0])
			f.AddHost(nas, "192.0.2.9", "")
		}))
		f.wantReadFault(fault.BadReply, "moved between two pages")
	}, standin.Current)
}

func TestBadRepliesAreNotAnEmptyList(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		for body, words := range map[string]string{
			`<html>Login</html>`:                "did not answer",
			`[]`:                                "did not answer",
			`{"result":"failed"}`:               "lacks rows or total",
			`{"errorMessage":"Out of memory"}`:  "Out of memory",
			`{"rows":[{"uuid":"1"}],"total":1}`: "without their descr",
		} {
			f.Inject("settings/search_host", ok(body))
			f.wantReadFault(fault.BadReply, words)
		}
	})
}

func TestRejectionWithStatus200HoldsUpNoOtherName(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		// The calls save the pending row and each name's first address; the second address is rejected.
		f.Inject("settings/set_", standin.Pass, standin.Pass, standin.Pass, ok(`{"result":"failed","validations":{"host.domain":["No good.","At all."]}}`))
		refusals := f.try(f.set(app, "192.0.2.10", "192.0.2.11"), f.set(web, "192.0.2.12"))
		f.contains("the refusal", refusals[app], "No good.")
		f.wantServed(app)
		f.wantServed(web, "192.0.2.12")
		f.equal("the number of rows", len(f.Rows()), 1)
	})
}

func TestFailuresWithStatus200(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.Inject("settings/set_", ok(`{"result":"failed"}`))
		f.wantApplyFault(fault.WriteFailed, `"failed"`, f.set(app, "192.0.2.10"))

		f.Inject("settings/set_", standin.Pass, ok(`{"result":"saved"}`))
		f.contains("the refusal", f.try(f.set(app, "192.0.2.10"))[app], "was saved")

		f.Inject("service/reconfigure", ok(`{"status":"failed"}`))
		f.wantApplyFault(fault.NotServed, `"failed"`, f.set(app, "192.0.2.10"))
		f.wantServed(app)
		f.apply()
		f.wantServed(app, "192.0.2.10")
	})
}

func TestReconfigureThatChangedNothingIsRepeated(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		for _, addresses := range [][]string{{"192.0.2.10"}, nil} {
			f.Inject("service/reconfigure", ok(`{"status":"ok"}`))
			f.wantApplyFault(fault.NotServed, "does not serve what is saved", f.set(app, addresses...))
			f.apply()
			f.wantServed(app, addresses...)
		}
	})
}

func TestSavedAndUnservedRowIsRepaired(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.AddHost(app, "192.0.2.10", mark.String())
		f.read()
		f.contains("the repair", f.repair, app)
		f.apply()
		f.wantServed(app, "192.0.2.10")
	})
}

func TestInterruptedRemovalIsFinishedAfterARestart(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"))
		f.Inject("service/reconfigure", standin.Drop)
		f.wantApplyFault(fault.Unreachable, "", f.set(app))
		f.wantServed(app, "192.0.2.10")

		f.connect(remote.Endpoint{})
		f.read()
		f.contains("the repair", f.repair, "not seen to restart")
		f.apply()
		f.wantServed(app)
		f.wantServed("portico-pending.invalid") // Its row was there during the reconfigure.
		f.equal("the rows", f.Rows(), []standin.Row{})
	})
}

func TestLateReply(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		change := f.set(app, "192.0.2.10")
		f.Inject("settings/set_", standin.Pass, standin.LateReply)
		f.wantApplyFault(fault.Unreachable, "did not answer within", change)

		f.connect(remote.Endpoint{})
		f.read()
		f.equal("the records", f.entries[app].Records.String(), "A 192.0.2.10")
		f.apply()
		f.wantServed(app, "192.0.2.10")
		f.equal("the number of rows", len(f.Rows()), 1)
		f.equal("the reconfigures", f.Counts().Reconfigures, 1)
	}, standin.Current)
}

func TestSlowStartIsWaitedFor(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.Inject("service/status", standin.Pass, ok(`{"status":"stopped"}`), ok(`{"status":"unknown"}`))
		f.apply(f.set(app, "192.0.2.10"))
		f.equal("the reconfigures", f.Counts().Reconfigures, 1)
	})
}

func TestChangeThatStopsUnboundIsUndone(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"), f.set(nas, "192.0.2.11"))
		rows := f.Rows()
		// Nothing in the API shows this zone before the restart.
		f.Configure(standin.Settings{Custom: []string{`local-zone: "apps.home.example" redirect`}})
		batch := func() []record.Write {
			return []record.Write{f.set(app, "192.0.2.12"), f.set(nas), f.set(beneath, "192.0.2.13")}
		}
		f.wantApplyFault(fault.NotServed, "was undone, and it runs again", batch()...)
		f.equal("the rows", f.Rows(), rows)
		f.wantServed(app, "192.0.2.10")
		f.wantServed(nas, "192.0.2.11")

		f.read()
		for range 2 { // The others go one by one.
			f.contains("the refusal", f.try(batch()...)[beneath], "beneath the wildcard")
		}
		f.wantServed(app, "192.0.2.12")
		f.wantServed(nas)
	})
}

func TestChangeThatStopsTheServiceIsSingledOut(t *testing.T) {
	onModel(t, dnsmasq, func(f *fixture) {
		const rounds = 6
		names := []string{app, nas, web, beneath}
		for range 2 * rounds {
			f.Inject("service/reconfigure", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				next.ServeHTTP(w, r)
				if len(f.Named(nas)) > 0 {
					f.Stop()
				}
			})
		}
		for range rounds {
			var changes []record.Write
			for _, name := range names {
				changes = append(changes, f.set(name, "192.0.2.10"))
			}
			if _, err := f.backend.Apply(f.t.Context(), changes); err != nil {
				f.wantFault(err, fault.NotServed, "was undone, and it runs again")
			}
			f.read()
		}
		for _, name := range []string{app, web, beneath} {
			f.wantServed(name, "192.0.2.10")
		}
		f.wantRefused(f.set(nas, "192.0.2.10"), "did not start with this change")
	}, standin.Current)
}

func TestServiceThatStaysDownIsNotRestartedInALoop(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.Configure(standin.Settings{Custom: []string{"no-such-option"}})
		f.wantApplyFault(fault.NotServed, "nor once that was undone", f.set(app, "192.0.2.10"))
		f.wantReadFault(fault.NotServed, "not running")
		f.wantApplyFault(fault.NotServed, "not running", f.set(app, "192.0.2.10"))
		f.equal("the reconfigures", f.Counts().Reconfigures, 2)
		f.equal("the rows", f.Rows(), []standin.Row{})
	})
}

func TestServiceThatIsOffStaysOff(t *testing.T) {
	on(t, both, func(f *fixture) {
		change := f.set(app, "192.0.2.10")
		f.Configure(standin.Settings{Disabled: true}) // It runs until that is applied.
		f.wantApplyFault(fault.ServiceDisabled, "switched off", change)
		f.Apply()
		f.wantReadFault(fault.ServiceDisabled, "switched off")
		f.wantApplyFault(fault.ServiceDisabled, "switched off", change)

		f.Configure(standin.Settings{})
		f.wantReadFault(fault.NotServed, "not running")
		f.wantApplyFault(fault.NotServed, "not running", change)
		f.equal("the counts", f.Counts(), standin.Counts{})
	})
}

func TestWrongKeyIsSentOnce(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.connect(remote.Endpoint{Password: "wrong-secret"})
		for range 3 {
			_, err := f.backend.Read(f.t.Context())
			f.wantFault(err, fault.AuthenticationFailed, "correct the credentials")
			if strings.Contains(err.Error(), "wrong-secret") || strings.Contains(err.Error(), f.Key) {
				f.t.Errorf("the error holds a credential: %v", err)
			}
		}
		f.equal("the counts", f.Counts(), standin.Counts{FailedLogins: 1})
	}, standin.Current)
}

func TestMissingPrivilegeIsNamed(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.Configure(standin.Settings{Denied: []string{string(f.Service)}})
		f.wantReadFault(fault.AuthenticationFailed, "page-services-")

		// Only the dashboard tells the firewall's own name, unless unbound does.
		f.Configure(standin.Settings{Denied: []string{"diagnostics"}})
		if f.Service == standin.Dnsmasq {
			f.wantReadFault(fault.AuthenticationFailed, "Lobby: Dashboard")
			f.Configure(standin.Settings{})
		}
		f.apply(f.set(app, "192.0.2.10"))
	})
}
