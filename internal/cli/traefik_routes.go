package cli

import (
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/internal/ingress/sidecar"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
)

// traefikRoutesCommand is hidden, because only the operator starts it.
func traefikRoutesCommand() *cobra.Command {
	var (
		from     inputFlags
		options  sidecar.Options
		settings string
	)
	cmd := &cobra.Command{
		Use:    traefik.SidecarCommand,
		Short:  "Write the routes of the Traefik in the same pod",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Settings, err = traefik.ParseSettings(settings); err != nil {
				return fmt.Errorf("--settings is %w", err)
			}
			options.Log = logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			ctrllog.SetLogger(options.Log)
			klog.SetLogger(options.Log)
			api, err := from.cluster()
			if err != nil {
				return err
			}
			return sidecar.Run(cmd.Context(), store.OfCluster(api), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&settings, "settings", "", "What to serve, as JSON")
	flags.StringVar(&options.Directory, "directory", "", "The folder that Traefik reads")
	flags.StringVar(&options.CopyFrom, "copy-from", "", "A folder whose files Traefik must read too")
	return cmd
}
