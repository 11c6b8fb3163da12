package reader

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/kube/store"
	router "github.com/portico-k8s/portico/internal/router/controller"
)

const (
	// parallelReads bounds the memory that commands can make the operator use.
	parallelReads = 4
	// reviewsPerSecond keeps a stranger from spending the operator's share of the API server, which its Lease needs.
	reviewsPerSecond = 20
	reviewTimeout    = 10 * time.Second
)

// Server is the operator's side. A request carries only a name, so what is dialled is always what the cluster stores.
type Server struct {
	Cluster *kube.Cluster
	Shared  *connect.Shared
	// DNS and Routers say which of the parts run, and so have their rights.
	DNS, Routers bool
}

// Handler answers nobody who lacks a token.
func (s Server) Handler() http.Handler {
	mux, reads := http.NewServeMux(), semaphore.NewWeighted(parallelReads)
	handle := func(resource string, read func(http.ResponseWriter, *http.Request, *store.Store, *config.Snapshot)) {
		mux.HandleFunc("GET /v1/"+resource+"/{name}", func(w http.ResponseWriter, r *http.Request) {
			if reads.Acquire(r.Context(), 1) != nil {
				return
			}
			defer reads.Release(1)
			// The process's own store has these only on the leader, and may be behind the caller.
			objects := store.OfCluster(s.Cluster)
			if err := objects.Reload(r.Context(), config.Targets, config.Routers, config.Secrets); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			var own *config.Snapshot
			objects.Read(func(view store.View) { own = config.From(view) })
			read(w, r, objects, own)
		})
	}
	if s.DNS {
		handle(targets, s.readTarget)
	}
	if s.Routers {
		handle(routers, s.planRouter)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "it does not run the part for that kind, or is of another version", http.StatusNotFound)
	})
	return s.authenticated(mux)
}

func (s Server) readTarget(w http.ResponseWriter, r *http.Request, objects *store.Store, own *config.Snapshot) {
	target := own.Targets[r.PathValue("name")]
	if target == nil {
		http.Error(w, "there is no such DNSTarget", http.StatusNotFound)
		return
	}
	shared := *s.Shared
	// The stored records are read whether or not this process serves them, and without touching what it serves.
	shared.Builtin, shared.BuiltinDown = builtin.NewStorage(configmaps.Records(objects), nil), nil
	shared.Ledgers = configmaps.Ledgers(objects)
	reply(w, target.Generation, dns.Prepare(target, own).Read(r.Context(), &shared))
}

// planRouter answers with a whole plan, since that includes the firewall's check of the changes, and those must not come from the caller.
func (s Server) planRouter(w http.ResponseWriter, r *http.Request, objects *store.Store, own *config.Snapshot) {
	firewall := own.Routers[r.PathValue("name")]
	if firewall == nil || !firewall.Spec.UsesPackages() {
		http.Error(w, "there is no such Router with haproxy or bgp", http.StatusNotFound)
		return
	}
	reply(w, firewall.Generation, new(router.Preview(r.Context(), firewall, own, objects, s.Shared.Limiters).Summary()))
}

func reply[T any](w http.ResponseWriter, generation int64, result *T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer[T]{generation, result}) // The caller sees a reply that is cut short.
}

func (s Server) authenticated(next http.Handler) http.Handler {
	reviews := rate.NewLimiter(reviewsPerSecond, reviewsPerSecond)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch valid, err := s.review(r.Context(), reviews, r.Header.Get(tokenHeader)); {
		case err != nil:
			http.Error(w, "the token cannot be reviewed: "+err.Error(), http.StatusServiceUnavailable)
		case !valid:
			// A 401 would make client-go renew the user's own credentials.
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "a token of the ServiceAccount "+Name+" is needed", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s Server) review(ctx context.Context, reviews *rate.Limiter, token string) (valid bool, err error) {
	if token == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	if err := reviews.Wait(ctx); err != nil {
		return false, err
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience}}}
	if err := s.Cluster.Client.Create(ctx, review); err != nil {
		return false, err
	}
	status := review.Status
	return status.Authenticated && slices.Contains(status.Audiences, audience) &&
		status.User.Username == "system:serviceaccount:"+s.Cluster.Namespace+":"+Name, nil
}

// TLS hides tokens and zones from whoever listens on the pod network. The proxy verifies no certificate, so any will do.
func TLS() (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	template := &x509.Certificate{DNSNames: []string{Name}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}, err
}
