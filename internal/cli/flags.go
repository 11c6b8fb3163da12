package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/workspace"
)

// inputFlags say where a command finds its objects.
type inputFlags struct {
	paths      []string
	reading    readingFlags
	stateDir   string
	namespace  string
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	direct     bool
	offline    bool
	// inspects says that namespace may be the user's own.
	inspects bool
}

// readingFlags say how files are read.
type readingFlags struct {
	exclude, vars []string
	allowUnread   bool
}

func (f *readingFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.exclude, "exclude", nil, "Skip the files and folders that match a `GLOB`; may be repeated")
	flags.StringArrayVar(&f.vars, "var", nil, "Substitute ${NAME} in the files, given as `NAME=VALUE`; may be repeated")
	flags.BoolVar(&f.allowUnread, "allow-unread", false, "Go on without the charts, remote bases and other clusters that the files name and that were not read")
}

func (f *readingFlags) options(paths []string) (gitops.Options, error) {
	options := gitops.Options{Paths: paths, Exclude: f.exclude, Vars: map[string]string{}, AllowUnread: f.allowUnread}
	if err := options.Exclude.Check(); err != nil {
		return options, fmt.Errorf("--exclude: %w", err)
	}
	for i, text := range f.vars {
		name, value, found := strings.Cut(text, "=")
		if !found || !gitops.VariableName.MatchString(name) { // The text may be a password.
			return options, fmt.Errorf("--var number %d is not NAME=VALUE, with a name of letters, digits and _", i+1)
		}
		options.Vars[name] = strings.ReplaceAll(value, "\n", "")
	}
	return options, nil
}

func (f *inputFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "Read manifests from a file, a folder or - instead of a cluster; may be repeated")
	f.reading.bind(cmd)
	flags.StringVar(&f.stateDir, "state-dir", "", "Folder for what Portico stores without a cluster (default: below ~/.local/state/portico, by the -f paths)")
	flags.StringVarP(&f.namespace, "namespace", "n", kube.DefaultNamespace, "The operator's own namespace, which holds its Secrets and stored records")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

func (f *inputFlags) bindOffline(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.offline, "offline", false, "Call no DNS backend or router, and use no cloud identity")
}

func (f *inputFlags) fromFiles() bool { return len(f.paths) > 0 }

func (f *inputFlags) workspace() (*workspace.Workspace, error) {
	options, err := f.reading.options(f.paths)
	if err != nil {
		return nil, err
	}
	space, err := workspace.Open(f.paths, f.stateDir)
	if err == nil {
		space.Options = options
	}
	return space, err
}

func (f *inputFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func (f *inputFlags) cluster() (*kube.Cluster, error) {
	if len(f.reading.exclude)+len(f.reading.vars) > 0 || f.reading.allowUnread {
		return nil, errors.New("--exclude, --var and --allow-unread are for files; add -f, or leave them out")
	}
	config, err := f.clientConfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; give --kubeconfig, or -f to work from files")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return kube.Connect(config, f.namespace)
}
