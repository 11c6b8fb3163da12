package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// restoreComments has the decision see a Corefile that has lost Portico's comments as if it had them. Only a change writes them back.
func (d *decision) restoreComments() {
	stored := d.CoreDNS.Corefile()
	if text := corefile.WithComments(stored, d.CoreDNS.Context(), zonesOf(d.Object), d.record.Written, d.record.Good); text != stored {
		d.CoreDNS, d.stripped = d.CoreDNS.With(d.Object.Spec.ConfigMap.Name, CorefileKey, text), stored
	}
}

// asStored returns what the ConfigMap really holds if value is the live text, and otherwise value.
func (d *decision) asStored(value string) string {
	if d.stripped != "" && value == d.CoreDNS.Corefile() {
		return d.stripped
	}
	return value
}

// watchesEdit reports whether the replicas' logs are to be read. Another's edit keeps the revision, so no query shows whether it has loaded.
func (d *decision) watchesEdit() bool {
	last := d.record.Edit
	return last != nil && (last.Pod != "" || d.Now.Sub(last.At.Time) < d.timeout())
}

// noteEdit starts the watch. A refusal of the edit before it stands until a replica has loaded something else.
func (d *decision) noteEdit() {
	if d.record.Edit == nil {
		d.record.Edit = &edit{}
	}
	d.record.Edit.At = metav1.NewTime(d.Now)
}

// editRefused reports whether a replica's last attempt to load the file has failed. The record keeps that, as a log moves on.
func (d *decision) editRefused() bool {
	if !d.watchesEdit() {
		return false
	}
	last, running := d.record.Edit, d.running()
	lastLoad := func(pod string) string {
		return lastLine(d.ProbeResults[pod].Log, reloadFailed, "Reloading complete", "CoreDNS-")
	}
	if line := lastLoad(last.Pod); line != "" && !strings.Contains(line, reloadFailed) ||
		!slices.ContainsFunc(running, func(pod corev1.Pod) bool { return pod.Name == last.Pod }) {
		last.Pod, last.Logged = "", ""
	}
	for _, pod := range running {
		if line := lastLoad(pod.Name); strings.Contains(line, reloadFailed) && (last.Pod == "" || last.Pod == pod.Name) {
			last.Pod, last.Logged = pod.Name, line
		}
	}
	return last.Pod != ""
}
