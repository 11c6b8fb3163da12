package reader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	// greetTimeout is short, since a NetworkPolicy drops the API server's packets without a word.
	greetTimeout = 10 * time.Second
	// tokenLife is the shortest that the API server grants.
	tokenLife = 10 * time.Minute
	maxReply  = 256 << 20
	maxError  = 4 << 10
)

var errNoService = errors.New("there is no Service " + Name)

// Client is a command's side. Where the operator cannot be asked, it leaves the read to the command, unless the backend is on loopback.
type Client struct {
	cluster *kube.Cluster
	// token is asked for once, and only if there is a backend to read.
	token func() (string, error)
	// sharesLoopback reports whether the operator runs on this machine.
	sharesLoopback func() bool
}

// NewClient does no I/O. deployments is called only if the operator cannot be asked.
func NewClient(ctx context.Context, cluster *kube.Cluster, deployments func() Deployments) *Client {
	c := &Client{cluster: cluster}
	c.token = sync.OnceValues(func() (string, error) { return c.logIn(ctx) })
	c.sharesLoopback = sync.OnceValue(func() bool { return runsHere(ctx, cluster, deployments()) })
	return c
}

// ReadTarget implements connect.Operator.
func (c *Client) ReadTarget(ctx context.Context, target *v1alpha1.DNSTarget, place connect.Place) (*connect.Reading, error) {
	return ask(ctx, c, targets, target, place.Address(), func(refusal error) *connect.Reading { return &connect.Reading{Failure: fault.TextOf(refusal)} })
}

// PlanRouter is ReadTarget for a Router's HAProxy and BGP.
func (c *Client) PlanRouter(ctx context.Context, router *v1alpha1.Router) (*reconcile.Plan, error) {
	return ask(ctx, c, routers, router, router.Spec.Endpoint().URL, func(refusal error) *reconcile.Plan {
		return &reconcile.Plan{Name: router.Name, DryRun: router.Spec.DryRun, Unknown: []string{refusal.Error()}}
	})
}

// ask returns the operator's result, or a refused one if nobody may read in its place, or else why there is none.
func ask[T any](ctx context.Context, c *Client, resource string, subject metav1.Object, address string, refused func(error) *T) (*T, error) {
	var got answer[T]
	err := c.get(ctx, &got, resource, subject.GetName())
	switch {
	case err == nil && got.Generation != subject.GetGeneration():
		return refused(fault.New(fault.OperatorNotAsked, "it was edited while the operator read its backend; try again")), nil
	case err == nil && got.Result != nil:
		return got.Result, nil
	case err == nil:
		err = errors.New("its reply is empty")
	}
	if remote.IsLoopback(ctx, address) && !c.sharesLoopback() {
		return refused(fault.New(fault.OperatorNotAsked, "its backend is on the operator's loopback address, and the operator cannot be asked: %v. "+
			"If the backend is on this machine, give --direct", err)), nil
	}
	if errors.Is(err, errNoService) {
		return nil, nil // As before an installation.
	}
	return nil, err
}

func (c *Client) get(ctx context.Context, into any, resource, name string) error {
	token, err := c.token()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, tokenLife)
	defer cancel()
	response, err := c.send(ctx, token, resource, name)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return c.errorIn(response)
	}
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	decoder.DisallowUnknownFields() // A plan that overlooked one could be wrong.
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("its reply cannot be read (%w); use the operator's version of portico", err)
	}
	return nil
}

// logIn gets a token once it has seen that an operator is there to take it.
func (c *Client) logIn(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	response, err := c.send(ctx, "")
	if errors.Is(err, context.DeadlineExceeded) {
		return "", fmt.Errorf("the Service %s does not answer the API server; let that reach the operator's port named reader", Name)
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.Header.Get("WWW-Authenticate") != challenge {
		return "", c.errorIn(response)
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: c.cluster.Namespace, Name: Name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{audience}, ExpirationSeconds: new(int64(tokenLife.Seconds())),
	}}
	err = c.cluster.Client.SubResource("token").Create(ctx, account, request)
	if apierrors.IsForbidden(err) {
		return "", c.lacks("create serviceaccounts/token named " + Name)
	}
	return request.Status.Token, err
}

func (c *Client) send(ctx context.Context, token string, path ...string) (*http.Response, error) {
	server, _, err := rest.DefaultServerUrlFor(c.cluster.Config)
	if err != nil {
		return nil, err
	}
	address := server.JoinPath("api/v1/namespaces", c.cluster.Namespace, "services", proxyName, "proxy/v1").JoinPath(path...)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set(tokenHeader, token)
	client := *c.cluster.HTTP
	// Its transport would take the user's credentials wherever a redirect led.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client.Do(request)
}

// errorIn takes the API server's Status, or the operator's text.
func (c *Client) errorIn(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxError)) // The status stands without it.
	var status metav1.Status
	switch {
	case json.Unmarshal(body, &status) != nil || status.Message == "":
		return fmt.Errorf("it answers %d: %q", response.StatusCode, strings.TrimSpace(string(body)))
	case status.Reason == metav1.StatusReasonForbidden:
		return c.lacks("get services/proxy named " + proxyName)
	case status.Reason == metav1.StatusReasonNotFound:
		return fmt.Errorf("%w with endpoints in the namespace %s; upgrade the chart, or give the operator's namespace with -n", errNoService, c.cluster.Namespace)
	}
	return fmt.Errorf("the API server cannot reach the Service %s: %s", Name, status.Message)
}

func (c *Client) lacks(right string) error {
	return fmt.Errorf("you may not %s in the namespace %s; have the Role %s there bound to you", right, c.cluster.Namespace, Name)
}
