package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// memory is a Store that several processes share.
type memory struct {
	mutex sync.Mutex
	docs  []state.Document
	puts  int
}

func (m *memory) List(context.Context) ([]state.Document, error) {
	time.Sleep(10 * time.Millisecond) // Lets other processes come between a read and a write.
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.docs), nil
}

func (m *memory) Put(_ context.Context, doc state.Document) (string, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	i := slices.IndexFunc(m.docs, func(stored state.Document) bool { return stored.Name == doc.Name })
	if i < 0 {
		i, m.docs = len(m.docs), append(m.docs, state.Document{Name: doc.Name})
	}
	if m.docs[i].Version != doc.Version {
		return "", state.ErrConflict
	}
	m.puts++
	doc.Version = fmt.Sprint(m.puts)
	m.docs[i] = doc
	return doc.Version, nil
}

// mortal is a process's way to a Store, which a crash cuts.
type mortal struct {
	state.Store
	dead *atomic.Bool
}

func (m mortal) Put(ctx context.Context, doc state.Document) (string, error) {
	if m.dead.Load() {
		return "", errors.New("the process is gone")
	}
	return m.Store.Put(ctx, doc)
}

// guarded is a firewall with sshguard, which the URLs fw.example and 192.0.2.1 both lead to.
type guarded struct {
	t              *testing.T
	cluster, local memory

	mutex    sync.Mutex
	password string
	sshguard appliance.SSHGuard
	// worked are the passwords that it has ever accepted.
	worked map[string]bool
}

var firewallURLs = []string{"http://fw.example", "http://192.0.2.1"}

func withSSHGuard(t *testing.T, seed uint64, test func(*guarded)) {
	cryptotest.SetGlobalRandom(t, seed)
	rounds := digestRounds
	digestRounds = 1
	defer func() { digestRounds = rounds }()
	synctest.Test(t, func(t *testing.T) { test(&guarded{t: t, password: goodPassword, worked: map[string]bool{}}) })
}

// process is an operator or a command. The fate of its next login is set in crashes and losesReply.
type process struct {
	*Limiters
	crashes, losesReply, dead atomic.Bool
}

func (g *guarded) operator() *process { return g.start(&g.cluster) }
func (g *guarded) command() *process  { return g.start(&g.local, &g.cluster) }

func (g *guarded) start(stores ...state.Store) *process {
	p := &process{}
	for i, store := range stores {
		stores[i] = mortal{store, &p.dead}
	}
	p.Limiters = NewLimiters(stores[0], stores[1:]...)
	p.Transport = inProcess(func(w http.ResponseWriter, r *http.Request) {
		_, password, isLogin := r.BasicAuth()
		if p.dead.Load() {
			panic(http.ErrAbortHandler)
		} else if !isLogin {
			return
		}
		if !g.logIn(password) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		time.Sleep(time.Duration(len(password)) * 50 * time.Millisecond)
		if p.crashes.Load() {
			p.dead.Store(true)
		}
		if p.dead.Load() || p.losesReply.Swap(false) {
			panic(http.ErrAbortHandler)
		}
	})
	return p
}

func (g *guarded) logIn(password string) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if password == g.password {
		g.worked[password] = true
	} else if g.sshguard.Refuse(); g.sshguard.Blocks() {
		g.t.Errorf("locked out by %s at %s", password, time.Now())
	}
	return password == g.password
}

func (g *guarded) try(p *process, url, secret, password string) error {
	return callGuarded(g.t.Context(), p.Limiters, Endpoint{URL: url, Secret: secret, Password: password})
}

func callGuarded(ctx context.Context, limiters *Limiters, endpoint Endpoint) error {
	endpoint.Username = "admin"
	connection, err := NewConnection(endpoint, limiters)
	if err == nil {
		_, err = connection.Do(ctx, Request{Method: http.MethodPost, Path: "/api", Login: func(reply Reply) (bool, string) {
			return reply.Status == http.StatusOK, ""
		}})
	}
	return err
}

// want logs in with the Secret "fw", and checks the outcome and how many logins the firewall has refused by then.
func (g *guarded) want(p *process, password string, reason fault.Reason, refused int, parts ...string) {
	g.t.Helper()
	wantFault(g.t, g.try(p, firewallURLs[0], "fw", password), reason, parts...)
	if got := g.sshguard.Refusals(); got != refused {
		g.t.Fatalf("the firewall has refused %d logins, want %d", got, refused)
	}
}

func TestNoSequenceOfWrongPasswordsTripsTheLockout(t *testing.T) {
	refusals := 0
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withSSHGuard(t, seed, func(g *guarded) {
				s := &sequence{guarded: g, random: rand.New(rand.NewPCG(seed, 0)), running: g.operator()}
				s.secrets = []string{s.anyPassword(), s.anyPassword(), s.anyPassword()}
				_ = s.login(s.running, 0)() // Commands tell the operator of a login in advance only once it has a record.
				for range 60 {
					s.step()
				}
				s.wantACorrectionToGetThrough()
				refusals += g.sshguard.Refusals()
			})
		})
	}
	if refusals < 200 {
		t.Errorf("all sequences together had only %d logins refused", refusals)
	}
}

// sequence is a random history of three Secrets for one firewall.
type sequence struct {
	*guarded
	random  *rand.Rand
	running *process
	secrets []string
}

func (s *sequence) anyPassword() string {
	return []string{s.password, goodPassword, "a-password", fmt.Sprint(s.random.Int(), "-password")}[s.random.IntN(4)]
}

func (s *sequence) login(p *process, secret int) func() error {
	url, password := firewallURLs[s.random.IntN(len(firewallURLs))], s.secrets[secret]
	return func() error { return s.try(p, url, fmt.Sprint(secret), password) }
}

func (s *sequence) step() {
	secret, p := s.random.IntN(len(s.secrets)), s.running
	if s.random.IntN(3) == 0 {
		p = s.command()
	}
	// A password that has worked is not recorded in advance. Once it is changed on the firewall, its refusal must be seen to count.
	outdated := func(password string) bool { return s.worked[password] && password != s.password }
	switch choice := s.random.IntN(20); {
	case choice < 4:
		s.secrets[secret] = s.anyPassword()
	case choice < 5:
		s.password = s.anyPassword()
	case choice < 6:
		s.running = s.operator()
	case choice < 9:
		time.Sleep(time.Duration(s.random.Int64N(int64(35 * time.Minute))))
	case choice < 12:
		commands := !slices.ContainsFunc(s.secrets, outdated)
		var all sync.WaitGroup
		for i := range 6 {
			if p = s.running; commands && i%2 == 0 {
				p = s.command()
			}
			login := s.login(p, i%len(s.secrets))
			all.Go(func() { _ = login() })
		}
		all.Wait()
	case choice < 16 && !outdated(s.secrets[secret]):
		[]*atomic.Bool{&p.crashes, &p.losesReply}[choice%2].Store(true)
		_ = s.login(p, secret)()
		p.crashes.Store(false)
		p.losesReply.Store(false)
		if s.running.dead.Load() {
			s.running = s.operator()
		}
	default:
		_ = s.login(p, secret)()
	}
}

// wantACorrectionToGetThrough has the other Secrets go first at every retry, with passwords that have just been refused.
func (s *sequence) wantACorrectionToGetThrough() {
	time.Sleep(2 * retryAfter)
	s.password, s.secrets = "new-password", []string{"new-password", "x-password", "y-password"}
	_ = s.login(s.running, 1)()
	time.Sleep(retryAfter + time.Minute)
	_ = s.login(s.running, 2)()
	for deadline := time.Now().Add(countedFor + time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Second) {
		_, _ = s.login(s.running, 1)(), s.login(s.running, 2)()
		if s.login(s.running, 0)() == nil {
			return
		}
	}
	s.t.Error("the right password did not get through")
}

func TestACorrectionIsTriedAtOnceAndASecondOneWaits(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		p := g.operator()
		g.want(p, "a-password", fault.AuthenticationFailed, 1, "changed ones are tried at once")
		g.want(p, goodPassword, "", 1)
		time.Sleep(time.Hour)
		until := timestamp(time.Now().Add(countedFor))[:len("2000-01-01T00:00")]
		g.want(p, "b-password", fault.AuthenticationFailed, 2)
		g.want(p, "c-password", fault.AuthenticationFailed, 3, "nor changed ones before "+until)
		g.want(g.operator(), "d-password", fault.AuthenticationFailed, 3, "before "+until, "a third would make it block")
		g.want(p, goodPassword, fault.AuthenticationFailed, 3)
		time.Sleep(countedFor)
		g.want(p, goodPassword, "", 3)
	})
}

func TestAWrongSecretDoesNotHoldUpOneThatWorks(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		p := g.operator()
		g.want(p, goodPassword, "", 0)
		for i := range 5 {
			wantFault(t, g.try(p, firewallURLs[1], "other", fmt.Sprint(i, "-password")), fault.AuthenticationFailed)
		}
		g.want(p, goodPassword, "", 1)
		wantFault(t, g.try(p, firewallURLs[1], "other", goodPassword), "")
	})
}

func TestTheLastTryIsKeptOnlyForASecretThatIsInUse(t *testing.T) {
	for inUse, want := range map[bool]fault.Reason{true: fault.AuthenticationFailed, false: ""} {
		withSSHGuard(t, 1, func(g *guarded) {
			p := g.operator()
			wantFault(t, g.try(p, firewallURLs[0], "earlier", goodPassword), "")
			g.want(p, "a-password", fault.AuthenticationFailed, 1)
			time.Sleep(5 * time.Minute)
			if inUse {
				wantFault(t, g.try(p, firewallURLs[0], "earlier", goodPassword), "")
			}
			time.Sleep(time.Minute)
			g.want(g.operator(), goodPassword, want, 1)
		})
	}
}

func TestAPasswordThatWorksCostsNoWriteAndNoTry(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		g.want(g.operator(), goodPassword, "", 0)
		puts := g.cluster.puts
		for range 5 {
			p := g.operator()
			p.losesReply.Store(true)
			g.want(p, goodPassword, fault.Unreachable, 0)
			g.want(p, goodPassword, "", 0)
			g.want(g.command(), goodPassword, "", 0)
		}
		if g.cluster.puts != puts || g.local.puts != 0 {
			t.Errorf("restarts wrote the record %d times, and commands %d times", g.cluster.puts-puts, g.local.puts)
		}
	})
}

func TestAGoodLoginOfACommandLeavesAClusterWithoutAnOperatorAlone(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		g.want(g.command(), goodPassword, "", 0)
		if g.cluster.puts != 0 {
			t.Errorf("it wrote %s", g.cluster.docs[0].Data)
		}
		g.want(g.command(), "a-password", fault.AuthenticationFailed, 1)
		g.want(g.operator(), "a-password", fault.AuthenticationFailed, 1)
	})
}

func TestAFirewallThatIsDownUsesUpNoTry(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		for _, down := range []http.HandlerFunc{
			func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) },
		} {
			for range 3 {
				p := g.operator()
				p.Transport = inProcess(down)
				g.want(p, goodPassword, fault.Unreachable, 0)
			}
		}
		g.want(g.operator(), goodPassword, "", 0)
	})
}

func TestANewPasswordIsNotSentUnlessItCanBeRecorded(t *testing.T) {
	withSSHGuard(t, 1, func(g *guarded) {
		store := &flakyStore{Store: &g.cluster, putErr: errors.New("disk full")}
		p := g.start(store)
		for range 3 {
			g.want(p, "a-password", fault.StateUnreadable, 0, "disk full")
		}
		store.putErr = nil
		g.want(p, "a-password", fault.AuthenticationFailed, 1, "tried at once")
	})
}

func TestAFirewallIsKnownByItsCertificate(t *testing.T) {
	var refused atomic.Int32
	refuse := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, isLogin := r.BasicAuth(); isLogin {
			refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	one, other, folder := appliance.Serve(t, refuse).URL, appliance.Serve(t, refuse).URL, state.Folder(t.TempDir())
	alias := strings.Replace(one, "127.0.0.1", "localhost", 1)
	for i, step := range []struct {
		url     string
		refused int32
	}{{one, 1}, {alias, 2}, {one, 2}, {alias, 2}, {other, 3}} {
		endpoint := Endpoint{URL: step.url, Password: fmt.Sprint(i, "-password"), InsecureSkipVerify: true}
		wantFault(t, callGuarded(t.Context(), NewLimiters(folder), endpoint), fault.AuthenticationFailed)
		if got := refused.Load(); got != step.refused {
			t.Fatalf("after step %d, %d logins were refused, want %d", i, got, step.refused)
		}
	}
}

func TestARecordWithRefusalsAloneIsHeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &guarded{t: t, password: goodPassword, worked: map[string]bool{}}
		_, err := g.cluster.Put(t.Context(), state.Document{Name: "login-5ce7c22d81345ca8", Data: []byte(`{"format":1,"address":"fw.example:80","refusals":[
			{"at":"1999-12-31T23:59:00Z","salt":"ABCDEFGHIJKLMNOPQRSTUVWXYZ","digest":"15d4","cause":"the password is wrong"}]}`)})
		program.Must(t, err)
		g.want(g.operator(), "a-password", fault.AuthenticationFailed, 0, "the password is wrong")
		g.want(g.operator(), "b-password", fault.AuthenticationFailed, 1)
		g.want(g.operator(), "c-password", fault.AuthenticationFailed, 1, "two logins have failed")
	})
}
