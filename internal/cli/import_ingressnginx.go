package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate/ingressnginx"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

func importIngressNginxCommand() *cobra.Command {
	var from inputFlags
	var output format
	var options ingressnginx.Options
	var releaseNamespace string
	cmd := &cobra.Command{
		Use:   "ingress-nginx [[NAMESPACE/]NAME...]",
		Short: "Print the IngressController that takes over each installation of ingress-nginx",
		Long: "Import reads ingress-nginx's Deployments and DaemonSets in all namespaces, and prints the IngressControllers\n" +
			"that take over their classes and Services. It changes nothing, and fails rather than drop an access control.\n" +
			"Exit status: 0 all is carried, 2 something was not carried, 1 an installation could not be imported.",
		Example: "  portico import ingress-nginx > ingress.yaml\n" +
			"  portico import ingress-nginx edge/ingress-nginx-controller --engine Traefik\n" +
			"  helm get manifest ingress-nginx | portico import ingress-nginx -f -",
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := checkNginxOptions(options); err != nil {
				return err
			}
			objects, err := from.importStore(cmd, eachObject(func(object *manifest.Object) error { return prepareRelease(object, releaseNamespace) }))
			if err != nil {
				return err
			}
			options.Names, options.FromFiles = names, from.fromFiles()
			results, err := ingressnginx.Import(cmd.Context(), objects.Reader(), options)
			if err != nil {
				return err
			}
			imported, err := nginxViewOf(results)
			if err != nil {
				return err
			}
			if err := show(cmd, output, imported); err != nil {
				return err
			}
			return reportOutcomes(cmd, imported.Imports, nginxImport.outcome)
		},
	}
	from.bindImporting(cmd)
	output.bind(cmd)
	flags := cmd.Flags()
	flags.Lookup("namespace").Hidden = true // It reads nothing from the operator's.
	flags.StringVar((*string)(&options.Engine), "engine", string(v1alpha1.EngineIngressNGINX), strings.Join(routing.EngineNames(), ", or "))
	flags.StringVar((*string)(&options.Platform), "platform", "", "What provides the load balancer (default: by the Service's annotations and the nodes)")
	flags.StringSliceVar(&options.Accept, "accept", nil, "Accept the difference or the loss with this key, as a failed import prints it; may be repeated")
	flags.StringVar(&releaseNamespace, "release-namespace", "", "With -f, the namespace of the manifests that name none")
	return cmd
}

func checkNginxOptions(options ingressnginx.Options) error {
	if _, err := routing.EngineOf(options.Engine); err != nil {
		return fmt.Errorf("--engine %w", err)
	}
	if options.Platform == "" || platform.Of(options.Platform).Name == options.Platform {
		return nil
	}
	return fmt.Errorf("--platform is %q; use one of %s", options.Platform, strings.Join(platform.Names(), ", "))
}

// prepareRelease puts the objects that name no namespace into the release's.
func prepareRelease(object *manifest.Object, namespace string) error {
	// Such an object would go unread, and its access controls with it.
	kind := object.GVK
	if kind.Group == "extensions" || (scheme.Scheme.IsVersionRegistered(kind.GroupVersion()) && !scheme.Scheme.Recognizes(kind)) {
		return object.Errorf("Kubernetes has no such kind in %s; check its kind and apiVersion", kind.GroupVersion())
	}
	switch {
	case !object.NamespaceOmitted:
	case namespace != "":
		object.Namespace = namespace
	case kind.Group == appsv1.GroupName:
		object.Namespace = ingressnginx.NoNamespace
	}
	return nil
}

// nginxView is a List in its JSON form, so that kubectl takes that too.
type nginxView struct {
	APIVersion string                        `json:"apiVersion"`
	Kind       string                        `json:"kind"`
	Items      []*v1alpha1.IngressController `json:"items"`
	Imports    []nginxImport                 `json:"imports"`
}

type nginxImport struct {
	ingressnginx.Result

	// IngressController is the name of the item, and empty when the import failed.
	IngressController string `json:"ingressController,omitempty"`

	document []byte
}

func nginxViewOf(results []ingressnginx.Result) (nginxView, error) {
	list := nginxView{APIVersion: "v1", Kind: "List", Items: []*v1alpha1.IngressController{}}
	for _, result := range results {
		imported := nginxImport{Result: result}
		if controller := result.Controller; controller != nil {
			document, err := asYAML(controller)
			if err != nil {
				return nginxView{}, fmt.Errorf("writing IngressController %s: %w", controller.Name, err)
			}
			imported.IngressController, imported.document = controller.Name, document
			list.Items = append(list.Items, controller)
		}
		list.Imports = append(list.Imports, imported)
	}
	return list, nil
}

func (v nginxView) text(out *strings.Builder) {
	for _, imported := range v.Imports {
		if imported.Controller != nil {
			imported.outcome().introduce(out)
			out.Write(imported.document)
		}
	}
}

func (i nginxImport) outcome() importOutcome {
	return importOutcome{i.Workload, i.Notes}
}
