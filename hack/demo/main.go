// Command demo runs Portico against a throwaway API server that holds the homelab example.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
)

func main() {
	manifests := flag.String("f", "examples/homelab", "the manifests to apply")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: demo [-f PATH] PORTICO-BINARY")
		os.Exit(1)
	}
	if err := run(flag.Arg(0), *manifests); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(portico, manifests string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	fmt.Println("Starting a throwaway API server.")
	server, err := cluster.Launch(cluster.Options{})
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			err = nil // Ctrl-C is the usual end.
		}
		err = errors.Join(err, server.Stop())
	}()
	if err := server.Apply(ctx, manifests); err != nil {
		return err
	}
	fmt.Printf("Applied %s. Ctrl-C stops and removes everything. In another terminal:\n\n  export KUBECONFIG=%s\n\n", manifests, server.Kubeconfig)

	cmd := exec.CommandContext(ctx, portico, "run", "--kubeconfig", server.Kubeconfig, "--dns-listen", "127.0.0.1:5354", "--leader-elect=false")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", portico, err)
	}
	return nil
}
