package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/inventory/cluster"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/remote"
)

// site is a cluster or some files, opened for one command.
type site struct {
	// reader gets and lists objects of any kind. What it could not read is an error, never an empty list.
	reader client.Reader
	// namespace is the operator's.
	namespace string
	// noTargets, when set, is the error for files in which there is no DNSTarget.
	noTargets error
	// noCatalog, when set, is why the catalog is empty: the CRDs are missing, or the user may not list them.
	noCatalog error
	// files is nil for a cluster, and review is nil for files.
	files  *manifest.Set
	review func(context.Context, *authorizationv1.SubjectAccessReview) error

	catalog   *catalog.Catalog
	inventory *inventory.Inventory
	shared    *connect.Shared
	// load reads kinds into the inventory.
	load func([]object.Kind)
	// approve passes the id of a DNSTarget's or a Router's held set to the operator.
	approve func(holder client.Object, id string) error
}

// open is for a command that needs Portico's own objects.
func (s *source) open(cmd *cobra.Command) (*site, error) {
	opened, err := s.openPartly(cmd)
	if err != nil {
		return nil, err
	}
	return opened, opened.noCatalog
}

// openPartly leaves it to the caller to heed noCatalog.
func (s *source) openPartly(cmd *cobra.Command) (*site, error) {
	if s.fromFiles() {
		return s.openFiles(cmd)
	}
	return s.openCluster(cmd.Context())
}

func (s *source) openFiles(cmd *cobra.Command) (*site, error) {
	space, err := s.workspace()
	if err != nil {
		return nil, err
	}
	scheme, err := kube.NewScheme()
	if err != nil {
		return nil, err
	}
	contents, set := space.Load(cmd.InOrStdin())
	opened := &site{
		reader: manifest.NewClient(set, scheme), namespace: s.namespace, noTargets: contents.RequireTargets(s.paths),
		files: &set, inventory: inventory.New(),
		shared: &connect.Shared{Gates: remote.NewGates(space.Logins), Builtin: builtin.NewStorage(space.Records, nil)},
		load:   func([]object.Kind) {}, // Fill leaves no kind unread.
		approve: func(holder client.Object, id string) error {
			if _, isRouter := holder.(*v1alpha1.Router); isRouter {
				return space.ApproveRouter(holder.GetName(), id)
			}
			return space.Approve(holder.GetName(), id)
		},
	}
	opened.shared.Objects = opened.reader
	contents.Fill(opened.inventory)
	opened.catalog, err = space.Recall(contents.Catalog)
	return opened, err
}

func (s *source) openCluster(ctx context.Context) (*site, error) {
	ctrllog.SetLogger(logr.Discard())
	api, err := s.cluster()
	if err != nil {
		return nil, err
	}
	logins, err := workspace.Logins(s.stateDir)
	if err != nil {
		return nil, err
	}
	live, err := api.Client()
	if err != nil {
		return nil, err
	}
	inv := inventory.New()
	var loading sync.Mutex
	opened := &site{
		reader: live, namespace: s.namespace, inventory: inv,
		// A command writes nothing to the cluster, so it notes a refused login locally, and heeds the operator's too.
		shared: &connect.Shared{Gates: remote.NewGates(logins, api.Logins), Builtin: builtin.NewStorage(api.Records, nil), Objects: live},
		load: func(kinds []object.Kind) {
			loading.Lock()
			defer loading.Unlock()
			cluster.Load(ctx, api.API, inv, kinds)
		},
		review: func(ctx context.Context, review *authorizationv1.SubjectAccessReview) error {
			return live.Create(ctx, review)
		},
		approve: func(holder client.Object, id string) error {
			approved := holder.DeepCopyObject().(client.Object)
			approved.SetAnnotations(labels.Merge(holder.GetAnnotations(), labels.Set{v1alpha1.ApproveAnnotation: id}))
			return live.Patch(ctx, approved, client.MergeFrom(holder))
		},
	}
	opened.catalog, err = kube.Catalog(ctx, live, func(name string) (map[string][]byte, error) {
		var secret corev1.Secret
		switch err := live.Get(ctx, client.ObjectKey{Namespace: api.Namespace, Name: name}, &secret); {
		case apierrors.IsNotFound(err):
			return nil, api.MissingSecret(name)
		case err != nil:
			return nil, fmt.Errorf("reading Secret %s/%s: %w", api.Namespace, name, err)
		}
		return secret.Data, nil
	})
	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		opened.catalog, opened.noCatalog = catalog.New(nil, nil, nil), kube.Explain(err, api.Config.Host)
	} else if err != nil {
		return nil, kube.Explain(err, api.Config.Host)
	}
	return opened, nil
}

// report is what a command that only reads has to say.
type report interface {
	view
	verdict() exitStatus
}

// reportCommand makes a command that opens a site, shows a report on it and ends with that report's verdict.
func reportCommand(cmd *cobra.Command, reportOn func(context.Context, *site) (report, error)) *cobra.Command {
	var from source
	var output format
	from.bind(cmd)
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
