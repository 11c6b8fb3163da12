package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/workspace"
)

// source is the flags that say where a command finds its objects.
type inputFlags struct {
	paths      []string
	stateDir   string
	namespace  string
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (s *inputFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.paths, "filename", "f", nil, "Read manifests from a file, a folder or - instead of a cluster; may be repeated")
	flags.StringVar(&s.stateDir, "state-dir", "", "Folder for what Portico stores without a cluster (default: below ~/.local/state/portico, by the -f paths)")
	flags.StringVarP(&s.namespace, "namespace", "n", "portico-system", "The operator's own namespace, which holds its Secrets and stored records")
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&s.overrides, flags, names)
}

func (s *inputFlags) fromFiles() bool { return len(s.paths) > 0 }

func (s *inputFlags) workspace() (*workspace.Workspace, error) {
	return workspace.Open(s.paths, s.stateDir)
}

func (s *inputFlags) cluster() (*kube.Cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &s.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; give --kubeconfig, or -f to work from files")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return kube.Connect(config, s.namespace)
}
