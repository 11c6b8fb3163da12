package opnsense_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

// applyCancelled applies a change, and cancels it a second later. It returns how much longer it took on the simulated clock.
func (f *fixture) applyCancelled(change record.Write) (overrun time.Duration, err error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	time.AfterFunc(time.Second, cancel)
	start := time.Now()
	_, err = f.backend.Apply(ctx, []record.Write{change})
	return time.Since(start) - time.Second, err
}

func slow(w http.ResponseWriter, r *http.Request, next http.Handler) {
	time.Sleep(2 * time.Second)
	next.ServeHTTP(w, r)
}

func TestAHungReconfigureEndsSoonAfterItsContext(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.connect(remote.Endpoint{Timeout: time.Hour})
		f.read()
		f.Inject("service/reconfigure", standin.LateReply)
		overrun, err := f.applyCancelled(f.set(app, "192.0.2.10"))
		f.wantFault(err, fault.Unreachable, "context canceled")
		f.equal("the overrun", overrun, opnsenseapi.ReconfigureGrace)
		f.apply() // The firewall is free again, and the pending row is cleared.
		f.wantServed(app, "192.0.2.10")
	}, standin.Current)
}

func TestNoReconfigureBeginsAfterItsContextHasEnded(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"))
		overrun, err := f.applyCancelled(f.set(app, "192.0.2.11")) // It is waiting out the save interval.
		f.wantFault(err, fault.Unreachable, "waiting for a turn")
		f.equal("the overrun", overrun, time.Duration(0))
		f.equal("the reconfigures", f.Counts().Reconfigures, 1)
		f.read()
		f.contains("the repair", f.repair, "not seen to restart")
	}, standin.Current)
}

func TestARestartUnderWayIsFinishedAfterItsContextHasEnded(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		f.Inject("service/reconfigure", slow)
		_, err := f.applyCancelled(f.set(app, "192.0.2.10"))
		f.check(err)
		f.equal("the number of rows", len(f.Rows()), 1)
		f.wantServed(app, "192.0.2.10")
	}, standin.Current)
}

func TestAServiceThatStaysDownIsRolledBackAfterItsContextHasEnded(t *testing.T) {
	onModel(t, unbound, func(f *fixture) {
		f.Configure(standin.Settings{Custom: []string{`local-zone: "apps.home.example" redirect`}})
		f.Inject("service/reconfigure", slow)
		_, err := f.applyCancelled(f.set(beneath, "192.0.2.10"))
		f.wantFault(err, fault.NotServed, "was undone, and it runs again")
		f.equal("the rows", f.Rows(), []standin.Row{})
	}, standin.Current)
}
