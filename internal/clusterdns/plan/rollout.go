package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

const (
	// minReadyTime is how long a pod must outlive loading a text. The loop plugin ends it only after the text has loaded.
	minReadyTime = 3 * time.Second
	// resolveTimeout is how long a pod that has the revision may fail to resolve a name.
	resolveTimeout = 10 * time.Second
	// kubeletLag is how long after a revert a kubelet may still show CoreDNS the text that failed.
	kubeletLag = 3 * time.Minute
)

// begin notes the write in the record, and makes it. names are those that the replicas must then resolve.
func (d *decision) begin(wanted desired, names []string) {
	restarts, ready, reached := map[string]int32{}, false, false
	for _, pod := range d.running() {
		restarts[pod.Name] = unreadyBefore
		if isReady(&pod) {
			restarts[pod.Name], ready = d.containerStatus(&pod).RestartCount, true
			reached = reached || d.ProbeResults[pod.Name].Reached
		}
	}
	if ready && !reached {
		d.refuse(ReasonUnreachable, "nothing was written, since no replica answers the operator and the change could not be verified; "+
			"let it reach port %d of CoreDNS's pods",
			d.CoreDNS.Context().DNSPort())
		return
	}
	// A crash does not say which text caused it, and must count at once. If no replica is ready, there is nothing to lose.
	if until := d.record.HoldUntil; ready && until != nil && d.Now.Before(until.Time) {
		d.progress(ReasonTrying, "revision %s waits until %s, as a replica may yet be shown the text that was taken back",
			wanted.revision, until.UTC().Format(time.RFC3339))
		return
	}
	d.record.HoldUntil, d.record.Edit = nil, nil
	live := d.plan.Live.Value
	// Portico's whole file is Good once it is proved. Whatever else bears its revision block is another's edit of it.
	wholeFile := d.record.Replaced && hasRevision(live)
	// An error that the new text keeps is no reason to go back further, which would lose another's edit.
	if d.record.Good == "" || !wholeFile && (len(errorsOf(d.check(live))) == 0 || len(errorsOf(d.check(wanted.text))) > 0) {
		d.record.Good = live
	}
	d.record.Replaced = wholeFile || d.record.Replaced && hasRevision(d.record.Good)
	d.record.Original, d.record.Written = wanted.platform, wanted.text
	d.record.Rollout = &rollout{
		Phase: writing, Attempt: d.attempt(wanted.text), Over: corefile.RevisionOf(live), Replaces: wanted.replaces,
		NeedsRestart: !d.reloads(), Names: names, Restarts: restarts, Since: metav1.NewTime(d.Now),
	}
	// A write that is repeated keeps the time of its first attempt, so the record does not change.
	if last := d.unwritten; last != nil && last.Attempt == d.record.Rollout.Attempt && last.Over == d.record.Rollout.Over {
		d.record.Rollout.Since = last.Since
	}
	d.write(wanted.text)
	d.progress(ReasonRollingOut, "writing revision %s", wanted.revision)
}

// followRollout goes on from the record's phase, and reports whether that is all for this call.
func (d *decision) followRollout() bool {
	d.readLive(d.record.Mode)
	d.mergeEdit()
	rollout := d.record.Rollout
	written := d.plan.Live.Value == d.record.Written
	switch {
	case rollout.Phase == reverting && written:
		d.revert()
	case rollout.Phase == reverting, rollout.Phase == writing && corefile.RevisionOf(d.plan.Live.Value) == rollout.Over:
		// A write that never happened is decided anew, since anything may have changed meanwhile.
		if rollout.Phase == writing {
			d.unwritten = rollout
		}
		d.record.Rollout, d.record.Written = nil, ""
		if hasRevision(d.record.Good) && d.plan.Live.Value == d.record.Good {
			d.record.Written = d.record.Good
		}
		return false
	case !written:
		// What another writer has put there is not Portico's to take back.
		d.record.Rollout, d.record.Replaced = nil, d.record.Replaced || rollout.Replaces
		return false
	case d.missing() != nil:
		problem := d.missing()
		d.refuse(problem.Reason, "%s", problem.Message)
	default:
		d.verify()
	}
	return true
}

// mergeEdit lets a roll-out of zones go on, and go back, around another's edit of the rest of the file.
func (d *decision) mergeEdit() {
	record, live := &d.record, d.plan.Live.Value
	if live == record.Written || record.Mode != v1alpha1.ClusterDNSModeCorefile || record.Replaced || record.Rollout.Replaces {
		return
	}
	found, liveErr := corefile.WithSectionsOf("", live)
	written, writtenErr := corefile.WithSectionsOf("", record.Written)
	good, goodErr := corefile.WithSectionsOf(live, record.Good)
	if cmp.Or(liveErr, writtenErr, goodErr) == nil && found == written {
		record.Written, record.Good = live, good
	}
}

// verify waits for every replica to serve what was written, and goes back at the first sign that one will not.
func (d *decision) verify() {
	rollout, revision := d.record.Rollout, d.plan.State.Revision
	d.progress(ReasonRollingOut, "revision %s is written", revision)
	if d.awaitsProbe(Probe{Pods: d.running(), Revision: revision, Names: rollout.Names, LogsSince: rollout.Since.Time}) {
		return
	}
	if rollout.Seen.IsZero() {
		rollout.Phase, rollout.Seen = verifying, metav1.NewTime(d.Now)
	}
	if failure, logged := d.loadFailure(); failure != "" {
		d.rollBack(failure, logged)
		return
	}

	behind := d.notServing()
	if d.plan.State.Serving > 0 {
		behind = slices.DeleteFunc(behind, func(pod corev1.Pod) bool { return d.stillUnready(&pod) })
	}
	if len(behind) == 0 && d.plan.State.Serving > 0 {
		rollout.Loaded = cmp.Or(rollout.Loaded, new(metav1.NewTime(d.Now)))
		switch failure, waited := d.firstFailure(), d.Now.Sub(rollout.Loaded.Time); {
		case failure == "" && waited >= minReadyTime:
			d.record.Good, d.record.Replaced = d.record.Written, rollout.Replaces
			d.record.Rollout, d.record.Rejection, d.plan.Result = nil, nil, served
		case failure != "" && waited >= resolveTimeout:
			d.rollBack(failure, "")
			return
		}
		d.progress(ReasonRollingOut, "every replica has loaded revision %s, and is being tried", revision)
		return
	}

	lag := "no replica is running"
	if len(behind) > 0 {
		lag = d.describeLag(&behind[0], revision)
	}
	switch overdue := d.Now.Sub(rollout.Seen.Time) >= d.timeout(); {
	case rollout.NeedsRestart && d.plan.State.Serving == 0 && rollout.Attempt != d.attempt(d.record.Written):
		rollout.Phase = reverting // The spec has moved on, and the restart may never come.
		d.revert()
	case rollout.NeedsRestart:
		d.refuse(ReasonRestartNeeded, "revision %s is written, but these pods do not reload their Corefile; %s", revision, d.CoreDNS.Workload().restartAdvice())
	case overdue && d.allStillUnready() && rollout.Attempt == d.attempt(d.record.Written):
		// The text may be what mends them, and a pod that keeps crashing is started again only after minutes.
		d.refuse(ReasonNotServed, "revision %s stays although no replica is ready, since none was ready before; %s; read its log, or restart it",
			revision, lag)
	case overdue:
		if len(behind) > 0 {
			result := d.ProbeResults[behind[0].Name]
			if logged := cmp.Or(reloadError(result.Log), lastLine(result.CrashLog, "")); logged != "" {
				lag += ": " + logged
			}
		}
		d.rollBack(fmt.Sprintf("after spec.timeout (%s), %s", d.timeout(), lag), "")
	default:
		d.progress(ReasonRollingOut, "%d of %d replicas serve revision %s; %s", d.plan.State.Serving, d.plan.State.Replicas, revision, lag)
	}
}

// stillUnready reports whether a replica is not ready, and was not before the write.
func (d *decision) stillUnready(pod *corev1.Pod) bool {
	return d.record.Rollout.Restarts[pod.Name] == unreadyBefore && !isReady(pod)
}

func (d *decision) allStillUnready() bool {
	running := d.running()
	return len(running) > 0 && !slices.ContainsFunc(running, func(pod corev1.Pod) bool { return !d.stillUnready(&pod) })
}

// loadFailure says how a replica has refused the text, if one has, and which line of its log shows that.
func (d *decision) loadFailure() (failure, logged string) {
	earlier := d.recentlyLogged()
	isNew := func(line string) bool { return line != "" && line != earlier }
	// A log does not say which text it is about, and replicas may word one fault differently. So while one may still
	// be shown the text that failed before, it takes a new refusal from each, that text's first refuser included.
	ambiguous := earlier != "" && slices.ContainsFunc(d.running(), func(pod corev1.Pod) bool { return !d.stillUnready(&pod) && !isNew(d.refusal(&pod)) })
	for _, pod := range d.running() {
		if d.record.Rollout.Restarts[pod.Name] == unreadyBefore {
			continue
		}
		if line := d.exit(&pod); line != "" && isRefusedFor(earlier, line) {
			// It has started on the text that was refused. That exit must not count later either.
			if restarts := d.record.Rollout.Restarts; restarts != nil {
				restarts[pod.Name] = d.containerStatus(&pod).RestartCount
			}
		} else if line != "" {
			return fmt.Sprintf("CoreDNS exited in pod %s: %s", pod.Name, line), line
		}
		if line := d.refusal(&pod); line != "" && !ambiguous {
			return fmt.Sprintf("pod %s refused it: %s", pod.Name, line), line
		}
	}
	return "", ""
}

// isRefusedFor reports whether a logged refusal has the error with which CoreDNS has exited. Addresses differ from pod to pod.
func isRefusedFor(refusal, exit string) bool {
	return reloadError(refusal) != "" && strings.Contains(numbers.ReplaceAllString(refusal, "0"), numbers.ReplaceAllString(exit, "0"))
}

var numbers = regexp.MustCompile(`\d+`)

// recentlyLogged returns the error for which a text was taken back, for as long as a kubelet may still show that text.
func (d *decision) recentlyLogged() string {
	if last := d.record.Rejection; last != nil && d.Now.Sub(last.At.Time) < kubeletLag {
		return last.Logged
	}
	return ""
}

// exit returns why CoreDNS has exited in a replica since the write, if it has.
func (d *decision) exit(pod *corev1.Pod) string {
	switch result, status := d.ProbeResults[pod.Name], d.containerStatus(pod); {
	case status.State.Terminated != nil:
		return exitMessage(result.Log)
	case status.RestartCount > d.record.Rollout.Restarts[pod.Name]:
		return exitMessage(result.CrashLog)
	}
	return ""
}

// refusal returns why a replica that lacks the revision last failed to reload, if it did.
func (d *decision) refusal(pod *corev1.Pod) string {
	if result := d.ProbeResults[pod.Name]; !result.Serves {
		return reloadError(result.Log)
	}
	return ""
}

func (d *decision) firstFailure() string {
	for _, pod := range d.running() {
		if failures := d.ProbeResults[pod.Name].Failures; len(failures) > 0 && !d.stillUnready(&pod) {
			name := slices.Min(slices.Collect(maps.Keys(failures)))
			return describeFailure(pod.Name, name, failures[name])
		}
	}
	return ""
}

func (d *decision) rollBack(cause, logged string) {
	if !d.reloads() && slices.ContainsFunc(d.running(), func(pod corev1.Pod) bool { return d.ProbeResults[pod.Name].Serves }) {
		cause += ". The pods that loaded it do not reload, so " + d.CoreDNS.Workload().restartAdvice()
	}
	// A text that a replica has refused, or that all have outlived, ends none that loads it late.
	if reloadError(logged) == "" && d.record.Rollout.Loaded == nil {
		d.record.HoldUntil = new(metav1.NewTime(d.Now.Add(min(kubeletLag, d.timeout()))))
	}
	d.record.Rollout.Phase, d.plan.Result = reverting, rolledBack
	d.record.Rejection = &rejection{
		Attempt: d.record.Rollout.Attempt, Reason: ReasonRolledBack, At: metav1.NewTime(d.Now), Logged: logged,
		Message: fmt.Sprintf("revision %s was taken back: %s", d.plan.State.Revision, cause),
	}
	d.revert()
}

func (d *decision) revert() {
	d.write(d.record.Good)
	d.plan.State.Serving = 0
	d.progress(ReasonRollingOut, "going back to the last good text")
}

func (d *decision) showRejection() {
	d.refuse(d.record.Rejection.Reason, "%s. Mend the spec, or change the annotation %s to try again",
		d.record.Rejection.Message, v1alpha1.RetryAnnotation)
}
