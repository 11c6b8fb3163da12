package plan

import (
	"errors"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// desired is the text that the spec asks for.
type desired struct {
	mode v1alpha1.ClusterDNSMode
	// platform is what the key would hold without Portico.
	platform string
	// text is body and then the block that names revision.
	text, body, revision string
	// replaces says that body starts from the spec's corefile, and not from platform.
	replaces bool
}

func problemf(reason, format string, args ...any) *v1alpha1.Problem {
	return &v1alpha1.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// desiredText also fills in the plan's Live and Wanted.
func (d *decision) desiredText() (wanted desired, problem *v1alpha1.Problem) {
	if problem = d.missing(); problem != nil {
		return desired{}, problem
	}
	if wanted.mode, problem = d.mode(); problem != nil {
		return desired{}, problem
	}
	d.readLive(wanted.mode)
	if err := d.compose(&wanted); err != nil {
		if _, isFinding := errors.AsType[corefile.Finding](err); isFinding {
			return desired{}, problemf(ReasonCheckFailed, "nothing was written: %v", err)
		}
		return desired{}, problemf(ReasonInvalidSpec, "nothing was written: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	d.plan.Wanted = wanted.text
	if d.restoring() {
		d.plan.Wanted = wanted.body
	}
	return wanted, nil
}

func (d *decision) missing() *v1alpha1.Problem {
	const advice = "create a ClusterDNS whose spec.configMap names CoreDNS's own"
	name := d.qualified(d.Object.Spec.ConfigMap.Name)
	switch {
	case d.FromFiles:
		return nil
	case d.CoreDNS.Corefile() == "":
		return problemf(ReasonCoreDNSNotFound, "there is no ConfigMap %s with the key %s; %s", name, CorefileKey, advice)
	case d.CoreDNS.Workload() == nil:
		return problemf(ReasonCoreDNSNotFound, "no Deployment or DaemonSet mounts ConfigMap %s, so a change could not be verified; %s", name, advice)
	}
	return nil
}

// mode stays where Portico's text is. Two ConfigMaps cannot change at once, and in between CoreDNS would have
// each zone twice or not at all.
func (d *decision) mode() (v1alpha1.ClusterDNSMode, *v1alpha1.Problem) {
	var inForce v1alpha1.ClusterDNSMode
	for _, mode := range []v1alpha1.ClusterDNSMode{v1alpha1.ClusterDNSModeCustom, v1alpha1.ClusterDNSModeCorefile} {
		if hasRevision(d.live(mode).Value) {
			inForce = mode
		}
	}
	spec := d.Object.Spec
	mode := spec.Mode
	switch {
	case d.restoring():
		return d.record.Mode, nil
	case spec.Corefile != "":
		mode = v1alpha1.ClusterDNSModeCorefile
	case mode != v1alpha1.ClusterDNSModeAuto:
	case inForce != "":
		mode = inForce
	case d.importsCustom():
		mode = v1alpha1.ClusterDNSModeCustom
	default:
		mode = v1alpha1.ClusterDNSModeCorefile
	}
	if inForce != "" && inForce != mode {
		return "", problemf(ReasonModeChanged, "Portico's text is in ConfigMap %s (mode %s), and cannot move in one safe step; "+
			"use that mode, or delete a ClusterDNS in that mode with deletionPolicy Restore first",
			d.qualified(d.live(inForce).ConfigMap), inForce)
	}
	if mode == v1alpha1.ClusterDNSModeCustom && d.CoreDNS.ConfigMap != nil && !d.importsCustom() {
		return "", problemf(ReasonNotImported, "CoreDNS does not import the key %s of ConfigMap %s; use mode Corefile",
			corefile.CustomKey, d.qualified(corefile.CustomConfigMap))
	}
	return mode, nil
}

func (d *decision) importsCustom() bool {
	if d.CoreDNS.Workload() == nil {
		return corefile.ImportsCustom(d.CoreDNS.Corefile())
	}
	context := d.CoreDNS.With(corefile.CustomConfigMap, corefile.CustomKey, "").Context()
	for file := range context.Files {
		if path.Base(file) == corefile.CustomKey && corefile.Imports(d.CoreDNS.Corefile(), context, file) {
			return true
		}
	}
	return false
}

func (d *decision) live(mode v1alpha1.ClusterDNSMode) Text {
	text := Text{ConfigMap: d.Object.Spec.ConfigMap.Name, Key: CorefileKey}
	if mode == v1alpha1.ClusterDNSModeCustom {
		text = Text{ConfigMap: corefile.CustomConfigMap, Key: corefile.CustomKey}
	}
	if holder := d.CoreDNS.Named(text.ConfigMap); holder != nil {
		text.Value = holder.Data[text.Key]
	}
	return text
}

// readLive notes what is in force in a mode.
func (d *decision) readLive(mode v1alpha1.ClusterDNSMode) {
	d.plan.State.Mode, d.plan.Live = mode, d.live(mode)
	d.plan.Wanted = d.plan.Live.Value
	_, d.plan.State.Revision = corefile.SplitRevision(d.plan.Live.Value)
}

func (d *decision) compose(wanted *desired) (err error) {
	spec, live, context := d.Object.Spec, d.plan.Live.Value, d.CoreDNS.Context()
	main := d.CoreDNS.Corefile()
	if wanted.mode == v1alpha1.ClusterDNSModeCorefile {
		wanted.replaces = spec.Corefile != "" && !d.restoring()
		if d.record.belongsTo(d.Object) && d.record.Replaced && hasRevision(live) {
			wanted.platform = d.record.Original
		} else if wanted.platform, err = withoutOurs(live); err != nil {
			return fmt.Errorf("in ConfigMap %s, %w", d.qualified(spec.ConfigMap.Name), err)
		}
		main = wanted.platform
		if wanted.replaces {
			main = corefile.WithComments(spec.Corefile, context, zonesOf(d.Object))
		}
	}

	base := corefile.BaseOf(main, context)
	var zones []corefile.Zone
	if !d.restoring() {
		zones = zonesOf(d.Object)
	}
	if wanted.body, err = base.Zones(zones); err != nil {
		return err
	}
	if wanted.mode == v1alpha1.ClusterDNSModeCorefile {
		if !wanted.replaces && !d.record.Replaced {
			main = live // The zones stay where they are among what others have added.
		}
		if wanted.body, err = corefile.WithZones(main, wanted.body); err != nil {
			return err
		}
	}

	// Another's edit that leaves the zones alone calls for no new revision.
	body, revision := corefile.SplitRevision(live)
	if revision != "" && body == wanted.body {
		wanted.text, wanted.revision = live, revision
		return nil
	}
	if wanted.revision = corefile.RevisionOf(wanted.body); wanted.revision == revision {
		// Replicas answer with this revision for another's edit of the text, so it would prove nothing.
		wanted.revision = corefile.RevisionOf(wanted.body + live)
	}
	wanted.text, err = base.WithRevision(wanted.body, wanted.revision)
	return err
}

func zonesOf(object *v1alpha1.ClusterDNS) (zones []corefile.Zone) {
	for _, zone := range object.Spec.Zones {
		zones = append(zones, corefile.Zone(zone))
	}
	return zones
}

func hasRevision(text string) bool {
	_, revision := corefile.SplitRevision(text)
	return revision != ""
}

func withoutOurs(text string) (string, error) {
	text, _ = corefile.SplitRevision(text)
	return corefile.WithoutZones(text)
}

// with returns CoreDNS as it would be with a value in place of the live one.
func (d *decision) with(value string) *Installation {
	return d.CoreDNS.With(d.plan.Live.ConfigMap, d.plan.Live.Key, value)
}

func (d *decision) check(value string) []corefile.Finding {
	changed := d.with(value)
	if changed.ConfigMap == nil { // Files with a key for coredns-custom, and no Corefile to import it.
		return corefile.Check(value, corefile.Context{})
	}
	context := changed.Context()
	context.Previous = d.CoreDNS.Corefile()
	return corefile.Check(changed.Corefile(), context)
}

func errorsOf(findings []corefile.Finding) []corefile.Finding {
	return corefile.Blocking(findings, corefile.Warnings())
}

func describe(findings []corefile.Finding) string {
	var texts []string
	for _, finding := range findings {
		texts = append(texts, finding.String())
	}
	return strings.Join(texts, ". ")
}

// reloads reports whether running pods take up a change. The kubelet never updates a file mounted by subPath.
func (d *decision) reloads() bool {
	_, mount := Mount(d.CoreDNS.Pod(), d.plan.Live.ConfigMap)
	return corefile.Uses(d.CoreDNS.Corefile(), d.CoreDNS.Context(), "reload") && (mount == nil || mount.SubPath == "")
}

// containerStatus returns that of CoreDNS's container, which is empty until the kubelet reports it.
func (d *decision) containerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == d.container() {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func (d *decision) container() string {
	container, _ := Mount(d.CoreDNS.Pod(), d.Object.Spec.ConfigMap.Name)
	return container.Name
}
