package cluster

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// RestartAPIServer kills the API server with no warning, and returns once another serves at the same address. etcd stays up.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	apiServer := c.environment.ControlPlane.GetAPIServer()
	text, err := os.ReadFile(apiServer.Path + ".pid")
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return err
	}
	if err := poll(ctx, func() bool { return syscall.Kill(pid, 0) != nil }); err != nil {
		return fmt.Errorf("waiting for the API server to end: %w", err)
	}
	apiServer.Err = nil // The first start's log is closed.
	if err := apiServer.Start(); err != nil {
		return err
	}
	return poll(ctx, func() bool { return c.Client.List(ctx, &v1alpha1.DNSTargetList{}) == nil })
}

func poll(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done(), nil })
}
