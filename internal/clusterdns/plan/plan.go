// Package plan decides the next step of a ClusterDNS's roll-out from what was read. It keeps nothing between calls,
// so an operator that starts afresh goes on where the last one stopped.
package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Observed is what was read for one ClusterDNS.
type Observed struct {
	Object *v1alpha1.ClusterDNS
	// All holds every ClusterDNS.
	All       []v1alpha1.ClusterDNS
	CoreDNS   *Installation
	NodeLocal NodeLocal
	// Record and Canary are nil if they do not exist.
	Record *corev1.ConfigMap
	Canary *corev1.Pod
	// FromFiles says that what CoreDNS lacks may exist all the same.
	FromFiles bool
	// ProbeResults holds, by pod, the result of the Probe that the last call returned. It is nil at first.
	ProbeResults map[string]ProbeResult
	Now          time.Time
}

// Text is the value of one key of a ConfigMap. An empty value stands for no key.
type Text struct {
	ConfigMap, Key, Value string
}

// Put sets or removes the key, and leaves the others as they are.
func (t Text) Put(configMap *corev1.ConfigMap) {
	switch {
	case t.Value == "":
		delete(configMap.Data, t.Key)
	case configMap.Data == nil:
		configMap.Data = map[string]string{t.Key: t.Value}
	default:
		configMap.Data[t.Key] = t.Value
	}
}

// Plan is the outcome of one call.
type Plan struct {
	// Live is the text that Portico manages, and Wanted the value that it is to have in the end.
	Live   Text
	Wanted string
	State  State
	// UnderWay says that Live is still to be proved or taken back. Wanted then does not look beyond it.
	UnderWay bool
	// NodeLocal says why pods do not get the zones even once CoreDNS serves them, or why that is unknown.
	NodeLocal *v1alpha1.Problem

	// Probe, when set, must be answered and Decide called again. Nothing below is set then.
	Probe *Probe

	// The writes come in this order, and each only after those before it have succeeded.
	// Finalizer says that the object must not simply go.
	Finalizer bool
	Record    map[string]string
	Write     *Text
	// RecordAfterWrite notes that Write was made. Without it, a write that another writer
	// undoes before the next step would be taken for one that never happened.
	RecordAfterWrite map[string]string
	DeleteCanary     bool
	CreateCanary     *corev1.Pod
	DeleteRecord     bool
	// Release lets an object that is being deleted go.
	Release bool

	// Warning is for an Event, once the record is stored.
	Warning *v1alpha1.Problem
	// Result is set in the one step that ends a change.
	Result Result
}

// decision is a Plan in the making.
type decision struct {
	*Observed

	plan   Plan
	record record
	// unwritten is a roll-out of the stored record whose write was never made.
	unwritten *rollout
	// stripped is the Corefile as it is stored, if that lacks Portico's comments. CoreDNS then has it with them.
	stripped string
	// keepCanary is set while the canary is being tested, and probed once this call has asked for its one probe.
	keepCanary, probed bool
}

// Decide returns the next step.
func Decide(observed *Observed) Plan {
	d := &decision{Observed: new(*observed)}
	d.plan.Finalizer = d.Object.Spec.DeletionPolicy == v1alpha1.ClusterDNSRestore
	d.plan.State.Replicas = len(d.running())
	var err error
	if d.record, err = readRecord(d.Record); err != nil {
		d.refuse(ReasonStateUnreadable, "%v", err)
		return d.plan
	}
	if holder := d.holder(); holder != d.Object.Name {
		d.refuse(ReasonConflict, "ClusterDNS %s already manages ConfigMap %s; merge the two, and delete this one",
			holder, d.qualified(d.Object.Spec.ConfigMap.Name))
		d.plan.Release = d.Object.DeletionTimestamp != nil
		return d.plan
	}

	d.restoreComments()
	d.plan.NodeLocal = d.NodeLocal.Problem(d.Object, d.CoreDNS, d.FromFiles)
	d.step()
	d.countServing()
	d.plan.Live.Value, d.plan.Wanted = d.asStored(d.plan.Live.Value), d.asStored(d.plan.Wanted)
	if p := d.plan; p.Probe != nil {
		return Plan{Live: p.Live, Wanted: p.Wanted, State: p.State, UnderWay: p.UnderWay, NodeLocal: p.NodeLocal, Probe: p.Probe}
	}
	d.plan.Finalizer = d.plan.Finalizer || d.record.Rollout != nil
	if !d.keepCanary {
		d.record.FailingSince = nil
	}
	data := d.record.data()
	if d.record.Owner != "" && !d.plan.DeleteRecord && (d.Record == nil || !maps.Equal(data, d.Record.Data)) {
		d.plan.Record = data
	}
	if rollout := d.record.Rollout; rollout != nil && rollout.Phase == writing && d.plan.Write != nil {
		rollout.Phase = verifying
		d.plan.RecordAfterWrite = d.record.data()
	}
	d.plan.DeleteCanary = isCanary(d.Canary) && !d.keepCanary
	return d.plan
}

func (d *decision) step() {
	if d.restoring() && (!d.record.belongsTo(d.Object) || d.CoreDNS.ConfigMap == nil) {
		d.plan.Release = true
		d.settle(ReasonRestored, "there is nothing to restore")
		return
	}
	d.plan.UnderWay = d.record.Rollout != nil && d.followRollout()
	if d.Object.DeletionTimestamp != nil && !d.restoring() {
		// Retain waits only for a text that may have to be taken back.
		d.plan.Release = !d.plan.UnderWay || d.plan.State.Replicas == 0
		return
	}
	if d.plan.UnderWay {
		return
	}
	wanted, problem := d.desiredText()
	if problem != nil {
		d.refuse(problem.Reason, "%s", problem.Message)
		return
	}
	d.ownRecord(wanted)
	switch {
	case d.restoring() && d.plan.Live.Value == wanted.body:
		d.plan.DeleteRecord, d.plan.Release = true, true
		d.settle(ReasonRestored, "the earlier text is back")
	case d.plan.Live.Value == wanted.text:
		d.checkInForce(wanted)
	default:
		d.change(wanted)
	}
}

// holder names the one object that may act on the ConfigMap: the record's owner while it exists, or else the oldest.
func (d *decision) holder() string {
	candidates := slices.DeleteFunc(slices.Clone(d.All), func(other v1alpha1.ClusterDNS) bool {
		return other.Name == d.Object.Name || other.Spec.ConfigMap != d.Object.Spec.ConfigMap
	})
	candidates = append(candidates, *d.Object)
	if slices.ContainsFunc(candidates, func(other v1alpha1.ClusterDNS) bool { return d.record.belongsTo(&other) }) {
		return d.record.Owner
	}
	return slices.MinFunc(candidates, func(a, b v1alpha1.ClusterDNS) int { return object.CompareAge(&a, &b) }).Name
}

// ownRecord makes the record this object's. An object that asks for what is there, as one from a backup does, inherits it.
func (d *decision) ownRecord(wanted desired) {
	inherits := d.record.belongsTo(d.Object) || (d.Object.Spec.Corefile != "" && d.plan.Live.Value == wanted.text)
	if !inherits || d.record.Mode != wanted.mode {
		d.record = record{Mode: wanted.mode, Original: wanted.platform}
		if d.stripped != "" {
			d.record.Good = d.plan.Live.Value // Nothing else would say which blocks are Portico's.
		}
	}
	d.record.Owner, d.record.OwnerUID = d.Object.Name, d.Object.UID
}

// checkInForce checks that a text which needs no change is sound and served.
func (d *decision) checkInForce(wanted desired) {
	if d.restoring() {
		// The replicas have proved the earlier text, so only the revision block is left to go.
		d.write(wanted.body)
		d.progress(ReasonRollingOut, "removing the revision block")
		return
	}
	if d.record.Written != "" && d.record.Written != wanted.text {
		d.noteEdit()
	}
	d.record.Written = wanted.text
	if rejected := d.record.Rejection; rejected != nil {
		rejected.Attempt = "" // It may be tried again. The rest stays, since a replica may yet be shown its text.
	}
	writer := cmp.Or(writerOf(d.CoreDNS.ConfigMap, CorefileKey), "Portico")
	if faults := errorsOf(d.check(d.asStored(wanted.text))); len(faults) > 0 {
		d.refuse(ReasonCheckFailed, "the Corefile in force, last written by %s, has faults: %s", writer, describe(faults))
		return
	}
	d.progress(ReasonRollingOut, "asking the replicas")
	if d.awaitsProbe(Probe{Pods: d.running(), Revision: wanted.revision, AllLogs: d.watchesEdit()}) {
		return
	}
	// A pod that is starting or stopping is outside the Service, and no reason for alarm.
	stale := slices.DeleteFunc(d.notServing(), func(pod corev1.Pod) bool { return !isReady(&pod) })
	switch {
	case d.editRefused():
		d.refuse(ReasonNotServed, "pod %s has refused the Corefile, last written by %s, and would not start on it; mend that edit: %s",
			d.record.Edit.Pod, writer, d.record.Edit.Logged)
	case len(stale) > 0:
		d.refuse(ReasonNotServed, "%s; read its log, or restart it", d.describeLag(&stale[0], wanted.revision))
	case d.plan.State.Serving == 0:
		workload := d.CoreDNS.Workload()
		d.refuse(ReasonNotServed, "no pod of %s %s is ready and serves revision %s", workload.Kind, d.qualified(workload.Name), wanted.revision)
	case d.plan.NodeLocal != nil:
		d.refuse(d.plan.NodeLocal.Reason, "%s", d.plan.NodeLocal.Message)
	default:
		d.settle(ReasonServing, "every ready replica serves revision %s%s", wanted.revision, d.overwriteNote())
	}
}

// change takes a new text as far as the ConfigMap.
func (d *decision) change(wanted desired) {
	if d.stopsWriting(wanted) {
		return
	}
	if faults := d.blocking(wanted); len(faults) > 0 {
		advice := ""
		if len(errorsOf(faults)) == 0 {
			advice = ". To go ahead all the same, list the codes in spec.acceptWarnings"
		}
		d.refuse(ReasonCheckFailed, "nothing was written: %s%s", describe(faults), advice)
		return
	}
	if rejected := d.record.Rejection; rejected != nil && rejected.Attempt == d.attempt(wanted.text) {
		d.showRejection()
		return
	}
	d.progress(ReasonTrying, "revision %s has passed the static checks", wanted.revision)
	if d.FromFiles {
		return
	}
	if d.Object.Spec.Rollout != v1alpha1.RolloutDirect {
		d.runCanary(wanted)
	} else if !d.awaitsProbe(Probe{Pods: d.running(), Revision: wanted.revision}) {
		d.begin(wanted, nil)
	}
}

func (d *decision) write(value string) {
	d.plan.Write = &Text{ConfigMap: d.plan.Live.ConfigMap, Key: d.plan.Live.Key, Value: value}
	_, d.plan.State.Revision = corefile.SplitRevision(value)
}

func (d *decision) restoring() bool {
	return d.Object.DeletionTimestamp != nil && d.Object.Spec.DeletionPolicy == v1alpha1.ClusterDNSRestore
}

func (d *decision) timeout() time.Duration { return d.Object.Spec.Timeout.Duration }

func (d *decision) qualified(name string) string {
	return d.Object.Spec.ConfigMap.Namespace + "/" + name
}

// intent changes when the user asks for something else, or for another try.
func (d *decision) intent() string {
	spec := d.Object.Spec
	return corefile.RevisionOf(fmt.Sprintf("%q %q %q %q %s %q %t",
		spec.Corefile, spec.Zones, spec.Mode, spec.Rollout, d.timeout(), d.Object.Annotations[v1alpha1.RetryAnnotation], d.restoring()))
}

// attempt changes with whatever could make a text that failed succeed.
func (d *decision) attempt(text string) string {
	var images []string
	if pod := d.CoreDNS.Pod(); pod != nil {
		for _, container := range pod.Containers {
			images = append(images, container.Image)
		}
	}
	main := ""
	if d.plan.State.Mode == v1alpha1.ClusterDNSModeCustom {
		main = d.CoreDNS.Corefile()
	}
	return corefile.RevisionOf(fmt.Sprintf("%s %q %q %q", d.intent(), text, main, images))
}
