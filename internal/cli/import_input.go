package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// importInput is the cluster or the files that an import reads. It needs none of Portico's CRDs.
type importInput struct {
	store       *store.Store
	deployments []appsv1.Deployment
}

func (f *inputFlags) openForImport(cmd *cobra.Command) (*importInput, error) {
	objects, err := f.importStore(cmd, eachObject(prepareWorkload))
	if err != nil {
		return nil, err
	}
	return f.withDeployments(cmd, objects)
}

func (f *inputFlags) withDeployments(cmd *cobra.Command, objects *store.Store) (*importInput, error) {
	deployments, err := listAll[appsv1.Deployment](cmd.Context(), objects, store.Deployments)
	if err != nil && !f.fromFiles() {
		err = fmt.Errorf("listing the Deployments at %s: %w; or give their manifests with -f", objects.Cluster().Config.Host, err)
	}
	return &importInput{objects, deployments}, err
}

// importStore calls prepare on what the files make.
func (f *inputFlags) importStore(cmd *cobra.Command, prepare func(*manifest.Set)) (*store.Store, error) {
	if !f.fromFiles() {
		ctrllog.SetLogger(logr.Discard())
		cluster, err := f.cluster()
		if err != nil {
			return nil, err
		}
		return store.OfCluster(cluster), nil
	}
	options, err := f.reading.options(f.paths)
	if err != nil {
		return nil, err
	}
	options.AllowUnread = true // An import names each object that it misses.
	set := gitops.Read(options, cmd.InOrStdin())
	prepare(&set)
	return store.OfFiles(store.NewFiles(set), f.namespace), errors.Join(set.Errors...)
}

// eachObject takes an error of prepare for a broken file.
func eachObject(prepare func(*manifest.Object) error) func(*manifest.Set) {
	return func(set *manifest.Set) {
		for i := range set.Objects {
			if err := prepare(&set.Objects[i]); err != nil {
				set.Errors = append(set.Errors, err)
			}
		}
	}
}

func prepareWorkload(object *manifest.Object) error {
	switch {
	case object.GVK.Group != appsv1.GroupName:
	case !kube.Scheme().Recognizes(appsv1.SchemeGroupVersion.WithKind(object.GVK.Kind)):
		return object.Errorf("the group apps has no such kind; write it as in `kind: Deployment`")
	case object.NamespaceOmitted:
		object.Namespace = "" // A rendered chart runs in its release's namespace, which is unknown here.
	}
	return nil
}

func listAll[T any, P interface {
	*T
	client.Object
}](ctx context.Context, objects *store.Store, kind *store.Kind) ([]T, error) {
	all, status := store.List(ctx, objects, store.Reducing(store.Selection{Kind: kind}, func(full P) T { return *full }))
	return all, status.Err
}

func (in *importInput) ingresses(ctx context.Context) ([]networkingv1.Ingress, error) {
	return listAll[networkingv1.Ingress](ctx, in.store, store.Ingresses)
}

// charts returns the releases in the files that were not rendered.
func (in *importInput) charts() (charts []manifest.Chart) {
	if files := in.store.Files(); files != nil {
		for _, unread := range files.Unread {
			charts = append(charts, unread.Charts...)
		}
	}
	return charts
}

// hosts returns the names that the objects ask of a DNSTarget, and those in the values of charts that were not rendered.
func (in *importInput) hosts(ctx context.Context, target *v1alpha1.DNSTarget) (hosts []string, _ error) {
	selector, err := claim.NewSelector(target)
	if err != nil {
		return nil, err
	}
	needed := slices.Concat(selector.Kinds(), selector.Prerequisites(), selector.Parents())
	if err := in.store.Reload(ctx, kinds.Queries.Needs(needed...)...); err != nil {
		return nil, err
	}
	in.store.Read(func(stored store.View) {
		view := kinds.Queries.In(stored)
		for _, kind := range selector.Kinds() {
			for claimant := range view.All(kind) {
				hosts = append(hosts, convert(selector.Claims(claimant, view).Claims, func(one claim.Claim) string { return one.Name })...)
			}
		}
	})
	if files := in.store.Files(); files != nil {
		for _, unread := range files.Unread {
			hosts = append(hosts, slices.DeleteFunc(slices.Clone(unread.Hosts), func(host string) bool { return dnsname.CheckCanonical(host) != nil })...)
		}
	}
	return hosts, nil
}

// lookup returns the function that reads the data of a migrate.Store.
func (in *importInput) lookup(ctx context.Context) migrate.Lookup {
	return func(ref migrate.Store) (map[string]string, error) {
		if ref == migrate.ServiceAccount(ref.Namespace, ref.Name) {
			var account corev1.ServiceAccount
			err := in.get(ctx, ref, &account)
			return account.Annotations, err
		}
		if !ref.IsSecret() {
			var configMap corev1.ConfigMap
			err := in.get(ctx, ref, &configMap)
			return configMap.Data, err
		}
		var secret corev1.Secret
		if err := in.get(ctx, ref, &secret); err != nil {
			return nil, err
		}
		data := map[string]string{}
		for key, value := range secret.Data {
			data[key] = string(value)
		}
		return data, nil
	}
}

func (in *importInput) get(ctx context.Context, ref migrate.Store, into client.Object) (err error) {
	key := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
	if files := in.store.Files(); files != nil {
		if key.Namespace, err = namespaceInFiles(files, ref); err != nil {
			return err
		}
	}
	err = in.store.Reader().Get(ctx, key, into)
	if apierrors.IsNotFound(err) {
		return migrate.ErrAbsent
	}
	return err
}

// namespaceInFiles finds a ConfigMap or a Secret although it or its Deployment omits the namespace, as charts often do.
// It never returns ErrAbsent, since the cluster may have what the files lack.
func namespaceInFiles(files *store.Files, ref migrate.Store) (string, error) {
	objects, err := files.Client.OfKind(corev1.SchemeGroupVersion.WithKind(string(ref.Kind)), []string{"v1"})
	if err != nil {
		return "", err
	}
	var candidates []string
	for _, object := range objects {
		written := object.Namespace
		if object.NamespaceOmitted {
			written = ""
		}
		switch {
		case object.Name != ref.Name:
		case written == ref.Namespace:
			return object.Namespace, nil
		case written == "" || ref.Namespace == "":
			candidates = append(candidates, object.Namespace)
		}
	}
	switch len(candidates) {
	case 0:
		return "", errors.New("it is not in the files; add it with another -f, or read from the cluster")
	case 1:
		return candidates[0], nil
	}
	return "", errors.New("several namespaces have one of that name; give the Deployment its namespace")
}
