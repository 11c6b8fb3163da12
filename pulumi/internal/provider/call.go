package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	defaultTimeout = 10 * time.Minute
	requestTimeout = time.Minute
	pollInterval   = 500 * time.Millisecond
)

// call is one operation on one resource.
type call struct {
	*resourceType

	provider *Provider
	urn      resource.URN
	redactor *strings.Replacer
	// timeout bounds the wait. A write is left to finish, so that its outcome gets into the state.
	timeout time.Duration

	// connect sets these.
	kubeconfig clientcmd.ClientConfig
	config     *rest.Config
	api        dynamic.Interface
}

func (p *Provider) begin(urn resource.URN, timeoutSeconds float64, properties ...resource.PropertyMap) (*call, error) {
	c := &call{resourceType: p.types[string(urn.Type())], provider: p, urn: urn, redactor: newRedactor(properties...), timeout: defaultTimeout}
	if c.resourceType == nil {
		return nil, fmt.Errorf("this version of the plugin has no resource %s", urn.Type())
	}
	if timeoutSeconds > 0 {
		c.timeout = time.Duration(timeoutSeconds * float64(time.Second))
	}
	return c, nil
}

func (c *call) connect() (err error) {
	if c.kubeconfig, err = loadKubeconfig(c.provider.settings); err != nil {
		return err
	}
	if c.config, err = c.kubeconfig.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is chosen; set the provider's kubeconfig, or its context if the kubeconfig has no current one")
	} else if err != nil {
		return fmt.Errorf("kubeconfig: %w", err)
	}
	c.config.QPS, c.config.Timeout, c.config.WarningHandlerWithContext = -1, requestTimeout, c
	c.api, err = dynamic.NewForConfig(c.config)
	return err
}

func loadKubeconfig(settings fields) (clientcmd.ClientConfig, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: at[string](settings, "context")}
	given := at[string](settings, "kubeconfig")
	if given == "" {
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides), nil
	}
	var loaded *clientcmdapi.Config
	var err error
	if trimmed := strings.TrimSpace(given); strings.Contains(trimmed, "\n") || strings.HasPrefix(trimmed, "{") {
		loaded, err = clientcmd.Load([]byte(given))
	} else {
		loaded, err = (&clientcmd.ClientConfigLoadingRules{ExplicitPath: trimmed}).Load()
	}
	if err != nil { // It may quote a credential.
		return nil, errors.New("the provider's kubeconfig is neither a valid kubeconfig nor the path of one; try it with `kubectl config view --kubeconfig FILE`")
	}
	return clientcmd.NewNonInteractiveClientConfig(*loaded, overrides.CurrentContext, overrides, nil), nil
}

// HandleWarningHeaderWithContext passes on the API server's warnings.
func (c *call) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, message string) {
	c.warn(ctx, message)
}

func (c *call) warn(ctx context.Context, message string) {
	_ = c.provider.engine.Log(ctx, diag.Warning, c.urn, c.redactor.Replace(message)) // A lost message fails no operation.
}

func (c *call) progress(ctx context.Context, message string) {
	_ = c.provider.engine.LogStatus(ctx, diag.Info, c.urn, c.redactor.Replace(message)) // A lost message fails no operation.
}

func (c *call) redact(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(c.redactor.Replace(err.Error()))
}

// interruptible returns a context that also ends when the user interrupts Pulumi.
func (c *call) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.provider.cancelled, cancel)
	return ctx, func() { stop(); cancel() }
}

// errVanished ends a wait whose object was deleted.
var errVanished = errors.New("it was deleted meanwhile")

// await polls until obstacle returns "" and no error, and shows each new obstacle. It retries a failed read.
// known is the obstacle before the first read, if the caller has seen one.
func (c *call) await(ctx context.Context, goal, known string, obstacle func(context.Context) (string, error)) error {
	ctx, release := c.interruptible(ctx)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	shown := ""
	for {
		now, err := obstacle(ctx)
		switch {
		case errors.Is(err, errVanished):
			return fmt.Errorf("waiting for %s: %w", goal, err)
		case err != nil:
			now = "cannot read it: " + err.Error()
		case now == "":
			return nil
		}
		if now != shown && ctx.Err() == nil {
			shown = now
			c.progress(ctx, "Waiting for "+goal+": "+now)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			shown = cmp.Or(shown, known, "the API server has not answered")
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("timed out after %s waiting for %s: %s", c.timeout, goal, shown)
			}
			return fmt.Errorf("cancelled while waiting for %s: %s", goal, shown)
		}
	}
}
