package pfsense

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// scripted is a backend whose firewall answers each call with state.
type scripted struct {
	backend.Backend

	state response
	calls int
}

func openScripted(t *testing.T) *scripted {
	s := &scripted{state: response{Rows: []row{}}}
	limiters := remote.NewLimiters(state.Folder(t.TempDir()))
	limiters.SaveInterval = 0
	limiters.Transport = appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			s.calls++
		}
		result, err := json.Marshal(map[string]response{"output": s.state})
		program.Must(t, err)
		fmt.Fprintf(w, "<methodResponse><params><param><value><string>%s</string></value></param></params></methodResponse>",
			base64.StdEncoding.EncodeToString(result))
	})}
	config := Config{Endpoint: remote.Endpoint{URL: "https://fw.invalid", Password: "hunter2"}, Service: v1alpha1.RouterServiceResolver}
	var err error
	s.Backend, err = config.Open(backend.Env{Limiters: limiters}, backend.Scope{})
	program.Must(t, err)
	return s
}

func TestARepairThatFailedIsAskedForAgainOnlyOnceTheNameWasServed(t *testing.T) {
	s := openScripted(t)
	wantRepair := func(want string, unserved ...string) {
		t.Helper()
		s.state.Unserved = unserved
		if got := dnsdriver.Drive(t, s).Repair; got != want {
			t.Errorf("the repair is %q, want %q", got, want)
		}
	}
	const repair = "the DNS Resolver does not serve what is saved for app.example"
	wantRepair(repair, "app.example")
	_, err := s.Apply(t.Context(), nil)
	program.WantFault(t, err, fault.NotServed, "even after an update")
	wantRepair("", "app.example")
	if snapshot, err := s.Read(t.Context()); err != nil || !strings.Contains(snapshot.Unrepaired, "app.example") {
		t.Errorf("a later read says %q, %v; want the name that is still not served", snapshot.Unrepaired, err)
	}
	wantRepair("")
	wantRepair(repair, "app.example")
	s.state.Unfinished = true
	wantRepair("the last change was saved but did not reach the DNS Resolver")
}

func TestTheFirewallsRefusalsArePassedOn(t *testing.T) {
	s := openScripted(t)
	driver := dnsdriver.Drive(t, s)
	s.state.Changed, s.state.Refused = []string{"raced.example"}, []nameReason{{"leased.example", "it is a DHCP lease"}}
	driver.WantRefused(driver.Change("raced.example", "A 192.0.2.1"), backend.ErrChanged.Error())
	driver.WantRefused(driver.Change("leased.example", "A 192.0.2.1"), "DHCP lease")
}

func TestChangesThatNeedNoEditMakeNoCall(t *testing.T) {
	s := openScripted(t)
	s.state.Rows = []row{{Name: "app.example", IP: "192.0.2.1", Descr: dnsdriver.Mark.String()}}
	driver := dnsdriver.Drive(t, s)
	driver.Set("app.example", "A 192.0.2.1")
	driver.WantRefused(driver.Change("*.example", "A 192.0.2.1"), "wildcards")
	if s.calls != 1 {
		t.Errorf("got %d calls, want only the read", s.calls)
	}
}

func TestAReplyWithoutRowsIsNotAnEmptyList(t *testing.T) {
	s := openScripted(t)
	s.state.Rows = nil
	_, err := s.Read(t.Context())
	program.WantFault(t, err, fault.BadReply, "lacks the list")
}
