//go:build integration

package clusterdns

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/coredns"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// kubelet stands in for a node: it runs each pod of one namespace as a real CoreDNS process on a loopback address
// of its own, keeps its files current and reports its status. It restarts nothing.
type kubelet struct {
	sandbox *sandbox

	mutex sync.Mutex
	pods  map[types.UID]*podProcess
}

type podProcess struct {
	*program.Process

	name, address string
	started       metav1.Time
	// marks say how long the log was at each time, for sinceTime.
	marks []logMark
}

type logMark struct {
	at     time.Time
	length int
}

var addressesGiven atomic.Int32

func startKubelet(s *sandbox) *kubelet {
	k := &kubelet{sandbox: s, pods: map[types.UID]*podProcess{}}
	coredns.Path(s)
	folder, done := s.TempDir(), make(chan struct{})
	go func() {
		defer close(done)
		for ctx := s.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if err := k.sync(ctx, folder); err != nil && ctx.Err() == nil {
				s.Logf("kubelet: %v", err)
			}
		}
	}()
	s.Cleanup(func() { <-done })
	return k
}

func (k *kubelet) sync(ctx context.Context, folder string) error {
	var pods corev1.PodList
	var configMaps corev1.ConfigMapList
	here := client.InNamespace(k.sandbox.namespace)
	if err := errors.Join(k.sandbox.Client.List(ctx, &pods, here), k.sandbox.Client.List(ctx, &configMaps, here)); err != nil {
		return err
	}
	data := map[string]map[string]string{}
	for _, configMap := range configMaps.Items {
		data[configMap.Name] = configMap.Data
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	present := map[types.UID]bool{}
	var failures error
	for _, pod := range pods.Items {
		present[pod.UID] = true
		failures = errors.Join(failures, k.syncPod(ctx, &pod, data, filepath.Join(folder, string(pod.UID))))
	}
	for uid, process := range k.pods {
		if !present[uid] {
			process.Kill()
			delete(k.pods, uid)
		}
	}
	return failures
}

func (k *kubelet) syncPod(ctx context.Context, pod *corev1.Pod, configMaps map[string]map[string]string, root string) error {
	container := pod.Spec.Containers[0]
	for i, mount := range container.VolumeMounts {
		if err := writeFolder(filepath.Join(root, mount.MountPath), filesOf(pod, pod.Spec.Volumes[i], configMaps)); err != nil {
			return err
		}
	}
	process := k.pods[pod.UID]
	if process == nil {
		n := addressesGiven.Add(1)
		process = &podProcess{name: pod.Name, address: fmt.Sprintf("127.77.%d.%d", n/250, n%250+1), started: metav1.Now()}
		cmd := exec.Command(coredns.Path(k.sandbox), "-conf", filepath.Join(root, container.Args[1]))
		cmd.Env = []string{"POD_IP=" + process.address}
		process.Process = program.Start(k.sandbox, cmd)
		k.pods[pod.UID] = process
	}
	log := process.Output()
	process.marks = append(process.marks, logMark{time.Now(), len(log)})

	status := corev1.PodStatus{Phase: corev1.PodRunning, PodIP: process.address, PodIPs: []corev1.PodIP{{IP: process.address}}, QOSClass: pod.Status.QOSClass}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: process.started}}
	select {
	case <-process.Exited():
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}}
		if container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
			state.Terminated.Message = process.Output()
		}
	default:
		if !strings.Contains(log, "CoreDNS-") { // It prints its version once it listens.
			return nil
		}
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	}
	if known := pod.Status.ContainerStatuses; len(known) > 0 && (known[0].State.Running == nil) == (state.Running == nil) {
		return nil
	}
	status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, State: state}}
	pod.Status = status
	return client.IgnoreNotFound(k.sandbox.Client.Status().Update(ctx, pod))
}

func filesOf(pod *corev1.Pod, volume corev1.Volume, configMaps map[string]map[string]string) map[string]string {
	if volume.ConfigMap != nil {
		return configMaps[volume.ConfigMap.Name]
	}
	files := map[string]string{}
	for _, source := range volume.Projected.Sources {
		if source.ConfigMap != nil {
			for _, item := range source.ConfigMap.Items {
				files[item.Path] = configMaps[source.ConfigMap.Name][item.Key]
			}
			continue
		}
		for _, item := range source.DownwardAPI.Items {
			files[item.Path] = pod.Annotations[strings.Split(item.FieldRef.FieldPath, "'")[1]]
		}
	}
	return files
}

// writeFolder replaces each file in one step, as a kubelet does.
func writeFolder(folder string, files map[string]string) error {
	err := os.MkdirAll(folder, 0o755)
	for name, text := range files {
		path := filepath.Join(folder, name)
		if present, _ := os.ReadFile(path); string(present) != text {
			err = errors.Join(err, os.WriteFile(path+".new", []byte(text), 0o644), os.Rename(path+".new", path))
		}
	}
	entries, listErr := os.ReadDir(folder)
	for _, entry := range entries {
		if _, wanted := files[entry.Name()]; !wanted && !entry.IsDir() {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return errors.Join(err, listErr)
}

// serveLog answers a request for pods/log, for which the API server would call a kubelet.
func (k *kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("sinceTime")) // Without it, the whole log is meant.
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, process := range k.pods {
		if strings.HasSuffix(r.URL.Path, "/pods/"+process.name+"/log") {
			start := 0
			for _, mark := range process.marks {
				if mark.at.Before(since) {
					start = mark.length
				}
			}
			fmt.Fprint(w, process.Output()[start:])
		}
	}
}

// addressOf returns nothing for a pod that does not run.
func (k *kubelet) addressOf(pod string) string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, process := range k.pods {
		if process.name == pod {
			return process.address
		}
	}
	return ""
}
