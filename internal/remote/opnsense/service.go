package opnsense

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// ReconfigureGrace is how long a restart is still watched after its context has ended.
// It stops the network's DNS, and whoever began it should see whether the service comes back.
const ReconfigureGrace = 20 * time.Second

// Status is the state of a service.
type Status string

// The values of Status.
const (
	Running  Status = "running"
	Stopped  Status = "stopped"
	Disabled Status = "disabled"
	Unknown  Status = "unknown"
)

type statusReply struct {
	Status Status `json:"status"`
}

// Status returns the state of a service. One that was switched off counts as Running until that is applied.
func (c *Client) Status(ctx context.Context, module Module) (Status, error) {
	var reply statusReply
	if err := c.get(ctx, module, "service/status", &reply); err != nil {
		return "", err
	}
	if !slices.Contains([]Status{Running, Stopped, Disabled, Unknown}, reply.Status) {
		return "", c.unexpected(module, "service/status", "it names no state")
	}
	return reply.Status, nil
}

// Reconfigure stops a service and starts it with what is saved. Success does not mean that it came back.
// With remote.MaySave it is the one call of a batch that waits for the save interval.
// Once it is sent, it outlasts ctx by ReconfigureGrace.
func (c *Client) Reconfigure(ctx context.Context, module Module, access remote.Access) error {
	var reply statusReply
	request := remote.Request{
		Method: http.MethodPost, Path: "service/reconfigure", ContentType: "application/json", Body: []byte("{}"),
		Access: access, Grace: ReconfigureGrace,
	}
	if err := c.call(ctx, module, request, &reply); err != nil {
		return err
	}
	if reply.Status != "ok" {
		return fault.New(fault.NotServed,
			"%s answered the reconfigure of %s with the status %.40q: look in its log under System > Log Files > Backend",
			c.connection.Address(), module, c.connection.Conceal(string(reply.Status)))
	}
	return nil
}

// Lock keeps the other clients of this process away from a service until unlock is called,
// so that none sees or applies half of another's batch.
func (c *Client) Lock(ctx context.Context, module Module) (unlock func(), err error) {
	return c.connection.Lock(ctx, string(module))
}
