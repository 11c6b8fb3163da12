package provider

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/charts"
	"github.com/portico-k8s/portico/pulumi/schema"
)

// releaseName is also that of the operator's Deployment.
const releaseName = "portico"

// loadChart returns a fresh copy of the built-in chart. Its version has a digest, so that any change is an upgrade.
func loadChart() (*chart.Chart, error) {
	var files []*archive.BufferedFile
	digest := sha256.New()
	add := func(source fs.FS, from, to string) error {
		return fs.WalkDir(source, from, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(source, name)
			files = append(files, &archive.BufferedFile{Name: path.Join(to, name[len(from)+1:]), Data: data})
			fmt.Fprintf(digest, "%s %d %s", name, len(data), data)
			return err
		})
	}
	if err := errors.Join(add(charts.Files, "portico", ""), add(api.CRDs, "crds", "definitions")); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	loaded.Metadata.Version, loaded.Metadata.AppVersion = fmt.Sprintf("%s+%.6x", schema.Version, digest.Sum(nil)), "v"+schema.Version
	return loaded, nil
}

func (c *call) helm(inputs fields) (*action.Configuration, error) {
	namespace := at[string](inputs, "namespace")
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	if err := helm.Init(helmAccess{c}, namespace, "secret"); err != nil {
		return nil, err
	}
	if client, ok := helm.KubeClient.(*kube.Client); ok {
		client.Namespace = namespace
	}
	return helm, nil
}

// lastRelease returns nil if there certainly is none.
func lastRelease(helm *action.Configuration) (*release.Release, error) {
	stored, err := helm.Releases.Last(releaseName)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the Helm release: %w", err)
	}
	last, ok := stored.(*release.Release)
	if !ok {
		return nil, fmt.Errorf("the Helm release is stored as %T, which this plugin cannot read", stored)
	}
	return last, nil
}

// helmAccess leads Helm to the provider's cluster, and keeps no cache on disk.
type helmAccess struct{ call *call }

func (h helmAccess) ToRawKubeConfigLoader() clientcmd.ClientConfig { return h.call.kubeconfig }

func (h helmAccess) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(h.call.config), nil }

func (h helmAccess) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	client, err := discovery.NewDiscoveryClientForConfig(h.call.config)
	return memory.NewMemCacheClient(client), err
}

func (h helmAccess) ToRESTMapper() (meta.RESTMapper, error) {
	client, err := h.ToDiscoveryClient()
	return restmapper.NewDeferredDiscoveryRESTMapper(client), err
}
