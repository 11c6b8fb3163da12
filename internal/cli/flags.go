package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/workspace"
)

// inputFlags say where a command finds its objects.
type inputFlags struct {
	paths      []string
	stateDir   string
	namespace  string
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *inputFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "Read manifests from a file, a folder or - instead of a cluster; may be repeated")
	flags.StringVar(&f.stateDir, "state-dir", "", "Folder for what Portico stores without a cluster (default: below ~/.local/state/portico, by the -f paths)")
	flags.StringVarP(&f.namespace, "namespace", "n", kube.DefaultNamespace, "The operator's own namespace, which holds its Secrets and stored records")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

func (f *inputFlags) fromFiles() bool { return len(f.paths) > 0 }

func (f *inputFlags) workspace() (*workspace.Workspace, error) {
	return workspace.Open(f.paths, f.stateDir)
}

func (f *inputFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func (f *inputFlags) cluster() (*kube.Cluster, error) {
	config, err := f.clientConfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; give --kubeconfig, or -f to work from files")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return kube.Connect(config, f.namespace)
}
