package cli

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/operator/reader"
	"github.com/portico-k8s/portico/internal/remote"
)

// bindReading is bind for a command that reads backends.
func (f *inputFlags) bindReading(cmd *cobra.Command) {
	f.bind(cmd)
	cmd.Flags().BoolVar(&f.direct, "direct", false, "Read a cluster's backends from this machine, also those on loopback, and do not ask the operator")
}

// bindInspecting is bindReading for a command that also serves the users of one namespace.
func (f *inputFlags) bindInspecting(cmd *cobra.Command) {
	f.bindReading(cmd)
	f.bindOffline(cmd)
	cmd.MarkFlagsMutuallyExclusive("offline", "direct")
	f.inspects = true
	cmd.Flags().Lookup("namespace").Usage = "Your namespace; or the operator's, if it is not found by its Deployment"
}

// openCluster finds the operator's namespace, in any other of which its Secrets and records would seem to be missing.
func (f *inputFlags) openCluster(cmd *cobra.Command) (*input, error) {
	ctx, given := cmd.Context(), cmd.Flags().Changed("namespace")
	opened, err := f.connect(ctx, f.namespace)
	if err != nil {
		return nil, err
	}
	objects, namespace := opened.store, f.namespace
	operators := sync.OnceValue(func() doctor.Operators { return doctor.FindOperators(ctx, objects, f.namespace) })
	inUse := len(opened.config.Targets)+len(opened.config.Routers) > 0
	if (inUse && !given) || (f.inspects && given) {
		namespace = operators().Namespace(f.namespace, inUse)
	}
	if inUse && namespace != f.namespace {
		if opened, err = f.connect(ctx, namespace); err != nil {
			return nil, err
		}
	}
	if !f.direct {
		opened.operator = reader.NewClient(ctx, opened.store.Cluster(), func() reader.Deployments { return deploymentsOf(operators()) })
		opened.shared.Operator = opened.operator
	}
	if opened.fallback = f.namespace; !given {
		opened.fallback, _, _ = f.clientConfig().Namespace() // It has just been read.
	} else if f.namespace != namespace && f.namespace != kube.DefaultNamespace {
		opened.only = f.namespace
	}
	return opened, nil
}

func deploymentsOf(operators doctor.Operators) reader.Deployments {
	switch {
	case operators.Available():
		return reader.Available
	case operators.Absent():
		return reader.None
	}
	return reader.MayExist
}

// connect takes the operator's namespace.
func (f *inputFlags) connect(ctx context.Context, namespace string) (*input, error) {
	ctrllog.SetLogger(logr.Discard())
	cluster, err := f.cluster()
	if err != nil {
		return nil, err
	}
	cluster.Namespace = namespace
	logins, err := workspace.Logins(f.stateDir)
	if err != nil {
		return nil, err
	}
	objects := store.OfCluster(cluster)
	// A command notes its logins locally. It heeds the operator's notes, and adds to them what counts towards a firewall's lockout.
	opened := newInput(ctx, objects, remote.NewLimiters(logins, configmaps.Logins(objects)), configmaps.Records(objects), configmaps.Ledgers(objects))
	opened.review = func(ctx context.Context, review *authorizationv1.SubjectAccessReview) error {
		return cluster.Client.Create(ctx, review)
	}
	opened.approve = func(holder client.Object, id string) error {
		approved := holder.DeepCopyObject().(client.Object)
		approved.SetAnnotations(labels.Merge(holder.GetAnnotations(), labels.Set{v1alpha1.ApproveAnnotation: id}))
		return cluster.Client.Patch(ctx, approved, client.MergeFrom(holder))
	}
	for _, status := range opened.ownStatuses() {
		switch {
		case status.Uninstalled:
			opened.configErr = cluster.MissingCRDs()
		case apierrors.IsForbidden(status.Err):
			opened.configErr = cluster.Unreadable(status.Err)
		case status.Err != nil:
			return nil, cluster.Unreadable(status.Err)
		default:
			continue
		}
		opened.config = &config.Snapshot{}
		break
	}
	return opened, nil
}
