package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/redact"
	"github.com/portico-k8s/portico/internal/version"
)

type runFlags struct {
	from      inputFlags
	options   operator.Options
	logFormat format
	logLevel  string
}

func runCommand() *cobra.Command {
	r := runFlags{logFormat: "text"}
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Run the operator, against a cluster or against manifests on disk",
		Example: "  portico run --dns-listen :53\n  portico run -f examples/homelab",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return r.run(cmd) },
	}
	r.from.bind(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.options.DNSListen, "dns-listen", "127.0.0.1:5354", `Address of the built-in DNS server, UDP and TCP; "" switches it off`)
	flags.DurationVar(&r.options.DNSDrain, "dns-drain", 0, "On a cluster, how long to go on answering queries after SIGTERM, unready and no longer leading")
	flags.StringVar(&r.options.MetricsListen, "metrics-listen", "", "Address for /metrics, such as :8080; off by default")
	flags.StringVar(&r.options.HealthListen, "health-listen", "", "Address for /healthz and /readyz, such as :8081; off by default")
	flags.StringVar(&r.options.ReaderListen, "reader-listen", "", "On a cluster, the address at which commands have backends read; the chart sets it")
	flags.BoolVar(&r.options.LeaderElect, "leader-elect", true, "Write only while holding the Lease portico in --namespace")
	flags.BoolVar(&r.options.AnswerOnly, "answer-only", false, "On a cluster, answer DNS queries from the stored records, and never lead or write")
	flags.DurationVar(&r.options.Resync, "resync", time.Minute, "Time between the reads of each backend that find and repair drift")
	flags.DurationVar(&r.options.SaveInterval, "router-save-interval", remote.DefaultSaveInterval, "Least time between two saves on one "+
		"router; changes gather meanwhile")
	flags.StringSliceVar(&r.options.Parts, "parts", operator.PartNames(), "The parts to run")
	flags.StringVar(&r.options.Image, "image", "", "Portico's own image, which runs beside Traefik under nginxCompatibility; the chart sets it")
	flags.Var(&r.logFormat, "log-format", "text or json")
	flags.StringVar(&r.logLevel, "log-level", "info", "debug, info or error")
	return cmd
}

func (r *runFlags) run(cmd *cobra.Command) error {
	chosen, known := r.options.Parts, operator.PartNames()
	if len(chosen) == 0 || slices.ContainsFunc(chosen, func(part string) bool { return !slices.Contains(known, part) }) {
		return fmt.Errorf("--parts is %q; choose from %q", chosen, known)
	}
	if r.options.Resync < 100*time.Millisecond {
		return fmt.Errorf("--resync is %s; it must be at least 100ms", r.options.Resync)
	}
	if r.options.AnswerOnly && r.from.fromFiles() {
		return errors.New("--answer-only follows a leader on a cluster; leave it out, or leave out -f")
	}
	log, err := r.logger(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	ctrllog.SetLogger(log)
	klog.SetLogger(log)
	r.options.Log, r.options.Out, r.options.DNSOptional = log, cmd.OutOrStdout(), !cmd.Flags().Changed("dns-listen")

	if r.from.fromFiles() {
		space, err := r.from.workspace()
		if err != nil {
			return err
		}
		r.options.Namespace = r.from.namespace
		return operator.RunFiles(cmd.Context(), r.options, space, cmd.InOrStdin())
	}
	api, err := r.from.cluster()
	if err != nil {
		return err
	}
	log.Info("Starting", "version", version.String(), "cluster", api.Config.Host, "namespace", api.Namespace)
	return operator.RunCluster(cmd.Context(), r.options, api)
}

func (r *runFlags) logger(out io.Writer) (logr.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(r.logLevel)); err != nil {
		return logr.Logger{}, fmt.Errorf("--log-level is %q; use debug, info or error", r.logLevel)
	}
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: withoutCredentials}
	if r.logFormat == "json" {
		return logr.FromSlogHandler(slog.NewJSONHandler(out, options)), nil
	}
	return logr.FromSlogHandler(slog.NewTextHandler(out, options)), nil
}

// withoutCredentials also covers what libraries log, such as the URL of the API server.
func withoutCredentials(_ []string, attribute slog.Attr) slog.Attr {
	if err, is := attribute.Value.Any().(error); is {
		return slog.String(attribute.Key, redact.URLs(err.Error()))
	} else if attribute.Value.Kind() == slog.KindString {
		return slog.String(attribute.Key, redact.URLs(attribute.Value.String()))
	}
	return attribute
}
