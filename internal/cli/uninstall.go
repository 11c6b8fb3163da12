package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/internal/operator/uninstall"
)

func prepareUninstallCommand() *cobra.Command {
	var (
		from    inputFlags
		timeout time.Duration
		hook    bool
	)
	cmd := &cobra.Command{
		Use:   "prepare-uninstall",
		Short: "Stop the operator and take its finalizers off, leaving every record in place",
		Long: "Scales the Deployment portico to 0, waits for its pods to end, and takes Portico's finalizers off its objects,\n" +
			"so that they and the CRDs can be deleted. `helm uninstall` runs this. An operator that starts again puts them back.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from.fromFiles() {
				return errors.New("prepare-uninstall works on a cluster; leave out -f")
			}
			api, err := from.cluster()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if hook {
				return uninstall.PrepareAsHook(ctx, api, cmd.OutOrStdout())
			}
			return uninstall.Prepare(ctx, api, cmd.OutOrStdout())
		},
	}
	from.bind(cmd)
	cmd.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "Give up after this long")
	cmd.Flags().BoolVar(&hook, "hook", false, "Run as the chart's Job, which does nothing if kubectl or a Flux Kustomization made it")
	return cmd
}
