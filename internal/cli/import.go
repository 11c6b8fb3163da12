package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print the Portico objects that replace an existing installation",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to import; `portico import --help` lists the choices")
		},
	}
	cmd.AddCommand(importExternalDNSCommand())
	cmd.AddCommand(importIngressNginxCommand())
	cmd.AddCommand(importKPCCommand())
	return cmd
}

// importOutcome is how the import of one installation went.
type importOutcome struct {
	workload string
	migrate.Notes
}

// introduce begins the installation's first document, with the notes as comments.
func (o importOutcome) introduce(out *strings.Builder) {
	section := func(heading string, notes []string) {
		if len(notes) > 0 {
			fmt.Fprintf(out, "# %s:\n", heading)
		}
		for _, note := range notes {
			fmt.Fprintf(out, "#   %s\n", printable(note))
		}
	}
	fmt.Fprintf(out, "---\n# From %s.\n", printable(o.workload))
	section("To do", o.ToDo)
	section("Not carried", o.NotCarried)
}

// reportOutcomes writes to stderr, where it is seen when the objects go to a file or to kubectl.
func reportOutcomes[T any](cmd *cobra.Command, imports []T, outcomeOf func(T) importOutcome) exitStatus {
	status := statusFine
	for _, imported := range imports {
		outcome := outcomeOf(imported)
		heading, notes := "was imported without", outcome.NotCarried
		switch {
		case len(outcome.Failures) > 0:
			heading, notes, status = "was not imported", outcome.Failures, statusCouldNotTell
		case len(notes) == 0:
			continue
		case status == statusFine:
			status = statusNeedsWork
		}
		cmd.PrintErrf("portico: %s %s:\n", printable(outcome.workload), heading)
		for _, note := range notes {
			cmd.PrintErrln("  " + printable(note))
		}
	}
	return status
}

// asYAML does not go by way of JSON text, as sigs.k8s.io/yaml does, which turns a next-line character into a space.
func asYAML[T any](object *T) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	var document bytes.Buffer
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(fields), encoder.Close())
	return document.Bytes(), err
}

// workloads are the Deployments of a cluster or of some files, and the way to their ConfigMaps, Secrets and Ingresses.
type workloads struct {
	deployments []appsv1.Deployment
	// get fills in a ConfigMap or a Secret.
	get func(store migrate.Store, into client.Object) error
	// others lists the objects of a kind.
	others client.Reader
}

func (s *inputFlags) workloads(cmd *cobra.Command) (*workloads, error) {
	if s.fromFiles() {
		return workloadsInFiles(s.paths, cmd.InOrStdin())
	}
	api, err := s.cluster()
	if err != nil {
		return nil, err
	}
	return workloadsInCluster(cmd.Context(), api)
}

func workloadsInFiles(paths []string, stdin io.Reader) (*workloads, error) {
	set := manifest.Read(paths, stdin)
	found := &workloads{others: manifest.NewClient(set, scheme.Scheme)}
	for _, object := range set.Objects {
		switch {
		case object.GVK.Group != appsv1.GroupName:
		case !scheme.Scheme.Recognizes(appsv1.SchemeGroupVersion.WithKind(object.GVK.Kind)):
			set.Errors = append(set.Errors, object.Errorf("the group apps has no such kind; write it as in `kind: Deployment`"))
		case object.GVK.Kind == "Deployment":
			var deployment appsv1.Deployment
			set.Errors = append(set.Errors, object.Decode(&deployment))
			found.deployments = append(found.deployments, deployment)
		}
	}
	found.get = func(store migrate.Store, into client.Object) error {
		kind := schema.GroupKind{Kind: string(store.Kind)}
		var candidates []manifest.Object
		for _, object := range set.Objects {
			switch {
			case object.GVK.GroupKind() != kind || object.Name != store.Name:
			case object.NamespaceOmitted && store.Namespace == "", !object.NamespaceOmitted && object.Namespace == store.Namespace:
				return object.Decode(into)
			case object.NamespaceOmitted || store.Namespace == "": // Charts and kubectl often leave it out.
				candidates = append(candidates, object)
			}
		}
		if len(candidates) > 1 {
			return errors.New("several namespaces have one of that name; give the Deployment its namespace")
		}
		if len(candidates) == 0 {
			return errors.New("it is not in the files; add it with another -f, or read from the cluster")
		}
		return candidates[0].Decode(into)
	}
	return found, errors.Join(set.Errors...)
}

func workloadsInCluster(ctx context.Context, api *kube.Cluster) (*workloads, error) {
	ctrllog.SetLogger(logr.Discard())
	live := api.Client
	var list appsv1.DeploymentList
	if err := live.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the Deployments at %s: %w; or give their manifests with -f", api.Config.Host, err)
	}
	return &workloads{deployments: list.Items, others: live, get: func(store migrate.Store, into client.Object) error {
		err := live.Get(ctx, client.ObjectKey{Namespace: store.Namespace, Name: store.Name}, into)
		if apierrors.IsNotFound(err) {
			return migrate.ErrAbsent
		}
		return err
	}}, nil
}

func (w *workloads) ingresses(ctx context.Context) ([]networkingv1.Ingress, error) {
	var list networkingv1.IngressList
	err := w.others.List(ctx, &list)
	return list.Items, err
}

func (w *workloads) lookup(store migrate.Store) (map[string]string, error) {
	if !store.IsSecret() {
		var configMap corev1.ConfigMap
		err := w.get(store, &configMap)
		return configMap.Data, err
	}
	var secret corev1.Secret
	if err := w.get(store, &secret); err != nil {
		return nil, err
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	return data, nil
}
