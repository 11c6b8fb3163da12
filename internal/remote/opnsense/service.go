package opnsense

import (
	"context"
	"slices"
	"sync"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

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
// With remote.MaySave it is the one call of a batch that waits for the gate's interval.
func (c *Client) Reconfigure(ctx context.Context, module Module, access remote.Access) error {
	var reply statusReply
	if err := c.post(ctx, access, module, "service/reconfigure", struct{}{}, &reply); err != nil {
		return err
	}
	if reply.Status != "ok" {
		return fault.New(fault.NotServed, "%s answered the reconfigure of %s with the status %.40q: look in its log under System > Log Files > Backend",
			c.connection.Address(), module, c.connection.Conceal(string(reply.Status)))
	}
	return nil
}

// turns holds a channel with room for one, for each service of each firewall. Several clients may share a firewall.
var turns sync.Map

// Hold keeps the other holders in this process away from a service until release is called,
// so that none sees or applies half of another's batch.
func (c *Client) Hold(ctx context.Context, module Module) (release func(), err error) {
	stored, _ := turns.LoadOrStore(c.connection.Address()+"/"+string(module), make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, fault.New(fault.Unreachable, "waiting for another batch on %s: %w", c.connection.Address(), ctx.Err())
	}
}
