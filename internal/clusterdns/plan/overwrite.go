package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// overwriteWindow is how long after one overwrite a second one makes Portico stop. A platform's upgrade or restart is rarer.
const overwriteWindow = time.Hour

// stopsWriting notes that another writer has undone Portico's text, and reports whether Portico must not write it again.
func (d *decision) stopsWriting(wanted desired) bool {
	last := d.record.Overwrite
	if last != nil && last.Intent != d.intent() {
		last, d.record.Overwrite = nil, nil
	}
	if d.overwritten(wanted) {
		again := last != nil && (last.Stopped || d.Now.Sub(last.At.Time) < overwriteWindow)
		writer := cmp.Or(writerOf(d.CoreDNS.Named(d.plan.Live.ConfigMap), d.plan.Live.Key), "an unnamed writer")
		last = &overwrite{Intent: d.intent(), By: writer, At: metav1.NewTime(d.Now), Stopped: again}
		d.record.Overwrite, d.record.Written = last, ""
		if !again {
			d.plan.Warning = problemf(ReasonRivalWriter, "%s overwrote the key %s of ConfigMap %s; Portico rolls its text out again, once",
				last.By, d.plan.Live.Key, d.qualified(d.plan.Live.ConfigMap))
		}
	}
	if last == nil || !last.Stopped {
		return false
	}
	d.refuse(ReasonRivalWriter, "%s keeps overwriting the key %s of ConfigMap %s, so Portico has stopped writing it; "+
		"stop that writer, then change the annotation %s",
		last.By, d.plan.Live.Key, d.qualified(d.plan.Live.ConfigMap), v1alpha1.RetryAnnotation)
	return true
}

func (d *decision) overwritten(wanted desired) bool {
	live := d.plan.Live.Value
	if d.record.Written == "" || live == d.record.Written {
		return false
	}
	if wanted.mode == v1alpha1.ClusterDNSModeCustom || d.record.Replaced || !hasRevision(live) {
		return true
	}
	// Where Portico only adds zones, the rest of the file is others' to edit.
	platform, err := withoutOurs(d.record.Written)
	return err == nil && platform == wanted.platform
}

func (d *decision) overwriteNote() string {
	last := d.record.Overwrite
	if last == nil || d.Now.Sub(last.At.Time) >= overwriteWindow {
		return ""
	}
	return fmt.Sprintf("; %s overwrote it at %s", last.By, last.At.UTC().Format(time.RFC3339))
}

// writerOf names the field manager that set a key, if that is not Portico. The API server keeps no trace of who removed one.
func writerOf(configMap *corev1.ConfigMap, key string) string {
	if configMap != nil {
		for _, entry := range configMap.ManagedFields {
			var fields struct {
				Data map[string]struct{} `json:"f:data"`
			}
			if entry.Manager == object.Manager || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
				continue
			}
			if _, manages := fields.Data["f:"+key]; manages {
				return fmt.Sprintf("the field manager %q", entry.Manager)
			}
		}
	}
	return ""
}
