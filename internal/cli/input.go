package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/operator/reader"
	"github.com/portico-k8s/portico/internal/remote"
)

// input is a cluster or some files, opened for one command.
type input struct {
	store *store.Store
	// noTargets, when set, is the error for files in which there is no DNSTarget.
	noTargets error
	// configErr, when set, is why the config is empty: the CRDs are missing, or the user may not list them.
	configErr error
	// review is nil for files.
	review func(context.Context, *authorizationv1.SubjectAccessReview) error
	// operator is nil for files, and with --direct.
	operator *reader.Client
	// fallback is the namespace that kubectl would use. only is set if -n names one that is not the operator's. Files have neither.
	fallback, only string

	config *config.Snapshot
	shared *connect.Shared
	// approve passes the id of a DNSTarget's or a Router's held set to the operator.
	approve func(holder client.Object, id string) error
}

// open is for a command that needs Portico's own objects.
func (f *inputFlags) open(cmd *cobra.Command) (*input, error) {
	opened, err := f.openPartly(cmd)
	if err != nil {
		return nil, err
	}
	return opened, opened.configErr
}

// openPartly is for a command that also works without them. It leaves configErr to the caller.
func (f *inputFlags) openPartly(cmd *cobra.Command) (*input, error) {
	if f.fromFiles() {
		return interruptibly(cmd.Context(), func() (*input, error) { return f.openFiles(cmd) })
	}
	return f.openCluster(cmd)
}

func newInput(ctx context.Context, objects *store.Store, limiters *remote.Limiters, records, ledgers state.Store) *input {
	return &input{
		store: objects, config: config.Load(ctx, objects),
		shared: &connect.Shared{Limiters: limiters, Builtin: builtin.NewStorage(records, nil), Ledgers: ledgers, Objects: objects.Reader(), Kept: &sync.Map{}},
	}
}

// ownStatuses says how far the DNSTargets and the Routers are known.
func (in *input) ownStatuses() (statuses []store.Status) {
	in.store.Read(func(view store.View) {
		statuses = []store.Status{view.Status(config.Targets), view.Status(config.Routers)}
	})
	return statuses
}

func (f *inputFlags) openFiles(cmd *cobra.Command) (*input, error) {
	space, err := f.workspace()
	if err != nil {
		return nil, err
	}
	files := space.Load(cmd.InOrStdin())
	opened := newInput(cmd.Context(), store.OfFiles(files, f.namespace), remote.NewLimiters(space.Logins), space.Records, space.Ledgers)
	opened.noTargets, opened.approve = space.RequireTargets(files), space.Approve
	opened.config.Partial = true
	for _, status := range opened.ownStatuses() {
		if err := workspace.StateErrorIn(status.Err); err != nil {
			return nil, err
		}
	}
	return opened, nil
}

// notes names the files that are empty, and counts those that were passed over.
func (in *input) notes() []string {
	if files := in.store.Files(); files != nil {
		return slices.Concat(files.EmptyFiles.Notes(), passedOver(files.Set))
	}
	return nil
}

func (in *input) previews(ctx context.Context) []dns.Preview {
	return dns.Previews(ctx, in.config, in.shared, in.store)
}

// report is the result of a command that only reads. Its verdict is the exit status.
type report interface {
	view
	verdict() exitStatus
}

// reportCommand makes a command that opens its input, shows a report on it and ends with that report's verdict.
func reportCommand(cmd *cobra.Command, reportOn func(context.Context, *input) (report, error)) *cobra.Command {
	var from inputFlags
	var output format
	from.bindReading(cmd)
	output.bind(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opened, err := from.open(cmd)
		if err != nil {
			return err
		}
		result, err := reportOn(cmd.Context(), opened)
		if err != nil {
			return err
		}
		if err := show(cmd, output, result); err != nil {
			return err
		}
		return result.verdict()
	}
	return cmd
}
