package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/kube"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// keptRevisions is the helm command's own default.
const keptRevisions = 10

// installation is an ordinary Helm release, so the chart's hooks run and its CRDs stay.
type installation struct {
	mutable

	chartVersion string
	crds         []*apiextensionsv1.CustomResourceDefinition
}

func newInstallation(crds []*apiextensionsv1.CustomResourceDefinition) (*installation, error) {
	builtIn, err := loadChart()
	if err != nil {
		return nil, err
	}
	return &installation{chartVersion: builtIn.Metadata.Version, crds: crds}, nil
}

func (*installation) identity() []string { return []string{"namespace"} }

// complete also names the chart and the status that are wanted, so that another chart or a failed release is a diff.
func (i *installation) complete(inputs fields) {
	fillIn(inputs, fields{
		"namespace": defaultNamespace, "values": fields{}, "waitForReady": true, "takeOwnership": false, "skipUninstallHook": false,
		"chartVersion": i.chartVersion, "status": releasecommon.StatusDeployed.String(),
	})
}

func (*installation) validate(inputs fields) error {
	builtIn, err := loadChart()
	if err := errors.Join(err, checkNamespace(inputs)); err != nil {
		return err
	}
	options := common.ReleaseOptions{Name: releaseName, Namespace: at[string](inputs, "namespace"), IsInstall: true}
	values, err := util.ToRenderValues(builtIn, clone(at[fields](inputs, "values")), options, common.DefaultCapabilities)
	if err == nil {
		_, err = engine.Render(builtIn, values)
	}
	return err
}

// excludes is true because a cluster has one Portico.
func (*installation) excludes(_, _ fields) bool { return true }

// checkReplacement stops a move that Helm would refuse only after the old release is gone.
func (*installation) checkReplacement(_ context.Context, _ *call, before, after fields) error {
	if at[bool](after, "takeOwnership") {
		return nil
	}
	return fmt.Errorf("a new namespace installs Portico anew, without the Secrets and the built-in server's records in %s; "+
		"to go ahead set takeOwnership, which hands the CRDs to the new release", before["namespace"])
}

func (i *installation) create(ctx context.Context, c *call, inputs fields) (fields, error) {
	return i.deploy(ctx, c, inputs, func(helm *action.Configuration, last *release.Release, builtIn *chart.Chart, values fields) error {
		if last != nil {
			return c.alreadyExists("the Helm release "+releaseName, inputs)
		}
		install := action.NewInstall(helm)
		install.ReleaseName, install.Namespace, install.CreateNamespace = releaseName, at[string](inputs, "namespace"), true
		install.TakeOwnership, install.ForceConflicts = at[bool](inputs, "takeOwnership"), true
		install.WaitStrategy, install.Timeout = kube.HookOnlyStrategy, c.timeout
		_, err := install.RunWithContext(ctx, builtIn, values)
		return err
	})
}

func (i *installation) update(ctx context.Context, c *call, state, inputs fields) (fields, error) {
	return i.deploy(ctx, c, inputs, func(helm *action.Configuration, last *release.Release, builtIn *chart.Chart, values fields) error {
		if last == nil {
			return errors.New("the Helm release is gone; run `pulumi up --refresh` to install it again")
		} else if err := checkOwnRelease(last, state); err != nil {
			return err
		}
		// Helm upgrades no release whose uninstall has begun, and only an update can bring skipUninstallHook.
		if last.Info.Status == releasecommon.StatusUninstalling {
			last.SetStatus(releasecommon.StatusFailed, "The uninstall did not finish")
			if err := helm.Releases.Update(last); err != nil {
				return err
			}
		}
		upgrade := action.NewUpgrade(helm)
		upgrade.Namespace, upgrade.ResetValues, upgrade.MaxHistory = last.Namespace, true, keptRevisions
		upgrade.TakeOwnership = at[bool](inputs, "takeOwnership")
		upgrade.ServerSideApply, upgrade.ForceConflicts = "true", true
		upgrade.WaitStrategy, upgrade.Timeout = kube.HookOnlyStrategy, c.timeout
		_, err := upgrade.RunWithContext(ctx, releaseName, builtIn, values)
		return err
	})
}

type helmStep func(helm *action.Configuration, last *release.Release, builtIn *chart.Chart, values fields) error

// deploy runs an install or an upgrade. One that fails after Helm has stored a revision still belongs in the state.
func (i *installation) deploy(ctx context.Context, c *call, inputs fields, step helmStep) (fields, error) {
	builtIn, chartErr := loadChart()
	helm, err := c.helm(inputs)
	if err := errors.Join(chartErr, err); err != nil {
		return nil, err
	}
	before, err := lastRelease(helm)
	if err != nil {
		return nil, err
	}
	c.progress(ctx, "Applying the chart")
	stepErr := step(helm, before, builtIn, clone(at[fields](inputs, "values")))
	after, err := lastRelease(helm)
	if after == nil || before != nil && after.Version == before.Version {
		return nil, cmp.Or(stepErr, err, errVanished)
	} else if stepErr != nil {
		return observeRelease(after), stepErr
	}
	return observeRelease(after), c.await(ctx, "Portico", "", func(ctx context.Context) (string, error) { return i.obstacle(ctx, c, inputs) })
}

func observeRelease(last *release.Release) fields {
	return fields{
		"chartVersion": last.Chart.Metadata.Version, "status": last.Info.Status.String(), "revision": last.Version,
		"firstDeployed": last.Info.FirstDeployed.UTC().Format(time.RFC3339Nano),
	}
}

// checkOwnRelease fails if the release was reinstalled by someone else. A release has no UID, so the time of its first install identifies it.
func checkOwnRelease(last *release.Release, state fields) error {
	if observeRelease(last)["firstDeployed"] != state["firstDeployed"] {
		return namesake("Helm release " + releaseName)
	}
	return nil
}

func (i *installation) open(c *call, inputs fields) (*action.Configuration, *release.Release, error) {
	completed := clone(inputs)
	i.complete(completed)
	helm, err := c.helm(completed)
	if err != nil {
		return nil, nil, err
	}
	last, err := lastRelease(helm)
	return helm, last, err
}

func (i *installation) read(ctx context.Context, c *call, inputs fields) (fields, error) {
	_, last, err := i.open(c, inputs)
	if last == nil {
		return nil, err
	}
	values := clone(last.Config)
	// A chart that `make publish` pushed names its image in annotations, or an older one among its defaults. The built-in one has none.
	for _, key := range []string{"repository", "tag"} {
		published := cmp.Or(at[string](last.Chart.Values, "image", key), last.Chart.Metadata.Annotations["portico.dev/image-"+key])
		if published != "" && at[any](values, "image", key) == nil {
			values = with(values, []string{"image", key}, published)
		}
	}
	inputs["values"] = values
	completed := clone(inputs)
	i.complete(completed)
	obstacle, err := i.obstacle(ctx, c, completed)
	if obstacle != "" {
		err = errors.New(obstacle)
	}
	return observeRelease(last), err
}

func (i *installation) delete(ctx context.Context, c *call, state fields) error {
	helm, last, err := i.open(c, state)
	if last == nil {
		return err
	} else if err := checkOwnRelease(last, state); err != nil {
		return err
	}
	ctx, done := c.interruptible(ctx)
	defer done()
	uninstall := action.NewUninstall(helm)
	uninstall.DisableHooks, uninstall.DeletionPropagation = at[bool](state, "skipUninstallHook"), "background"
	uninstall.WaitStrategy, uninstall.WaitOptions, uninstall.Timeout = kube.HookOnlyStrategy, []kube.WaitOption{kube.WithWaitContext(ctx)}, c.timeout
	c.progress(ctx, "Uninstalling the chart")
	if _, err = uninstall.Run(releaseName); err != nil && !uninstall.DisableHooks {
		return fmt.Errorf("%w; if the Job portico-uninstall cannot run, set skipUninstallHook and run `pulumi up` first", err)
	}
	return err
}
