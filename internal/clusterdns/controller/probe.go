package controller

import (
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

const (
	queryTimeout = 2 * time.Second
	queryTries   = 2
	logTimeout   = 5 * time.Second
	// logLines reaches back far enough for a reload's error, unless every query is logged.
	logLines = 2000
	// logsPerProbe keeps a DaemonSet of many pods from flooding the API server. The pods that answer first get them.
	logsPerProbe = 20
)

// probePods asks all pods at once, each at its own address.
func (w *worker) probePods(ctx context.Context, probe *plan.Probe) map[string]plan.ProbeResult {
	results := make([]plan.ProbeResult, len(probe.Pods))
	var asking sync.WaitGroup
	var logs atomic.Int32
	for i := range probe.Pods {
		asking.Go(func() { results[i] = w.probePod(ctx, &probe.Pods[i], probe, &logs) })
	}
	asking.Wait()
	byPod := map[string]plan.ProbeResult{}
	for i, pod := range probe.Pods {
		byPod[pod.Name] = results[i]
	}
	return byPod
}

func (w *worker) probePod(ctx context.Context, pod *corev1.Pod, probe *plan.Probe, logs *atomic.Int32) (result plan.ProbeResult) {
	if pod.Status.PodIP == "" {
		return result
	}
	address := net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(probe.Port)))
	answer := w.network.Exchange(ctx, address, corefile.RevisionQuery(probe.Revision))
	result.Serves = corefile.ServesRevision(answer, probe.Revision)
	// A pod with no revision block forwards that query, perhaps to a server that is down.
	result.Reached = answer != nil || w.network.Listens(ctx, address)
	result.Failures = resolve(ctx, w.network, address, probe.Names)

	options := corev1.PodLogOptions{Container: probe.Container, TailLines: new(int64(logLines))}
	if probe.AllLogs && logs.Add(1) <= logsPerProbe {
		result.Log = w.log(ctx, pod, options)
	}
	if !probe.LogsSince.IsZero() {
		options.SinceTime = new(metav1.NewTime(probe.LogsSince))
		if !result.Serves && (answer == nil || logs.Add(1) <= logsPerProbe) {
			result.Log = w.log(ctx, pod, options)
		}
		for _, status := range pod.Status.ContainerStatuses {
			ended := status.LastTerminationState.Terminated
			if status.Name == probe.Container && ended != nil && !ended.FinishedAt.Time.Before(probe.LogsSince) {
				options.Previous = true
				result.CrashLog = w.log(ctx, pod, options)
			}
		}
	}
	return result
}

// resolve returns what happened to each of the names that got no proper answer.
func resolve(ctx context.Context, network PodNetwork, address string, names []string) map[string]string {
	failures := map[string]string{}
	var mutex sync.Mutex
	var asking sync.WaitGroup
	for _, name := range names {
		asking.Go(func() {
			asked := strings.Replace(name, "*", "portico-"+strings.ToLower(rand.Text()[:12]), 1)
			if name == "*." {
				asked = "probe." + asked // Resolvers such as systemd-resolved do not pass on a name of one label.
			}
			answer := network.Exchange(ctx, address, new(dns.Msg).SetQuestion(asked, dns.TypeA))
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case answer == nil:
				failures[name] = "no answer"
			case answer.Rcode != dns.RcodeSuccess && (answer.Rcode != dns.RcodeNameError || asked == name):
				failures[name] = dns.RcodeToString[answer.Rcode]
			}
		})
	}
	asking.Wait()
	return failures
}

// PodNetwork reaches CoreDNS's pods by address and port.
type PodNetwork interface {
	// Exchange returns nil if no answer comes.
	Exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg
	Listens(ctx context.Context, address string) bool
}

// sockets is the real PodNetwork.
type sockets struct{}

func (sockets) Exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg {
	for range queryTries {
		if answer, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeContext(ctx, query, address); err == nil {
			return answer
		}
	}
	return nil
}

func (sockets) Listens(ctx context.Context, address string) bool {
	connection, err := (&net.Dialer{Timeout: queryTimeout}).DialContext(ctx, "tcp", address)
	return err == nil && connection.Close() == nil
}

// log returns nothing if it cannot be read. The roll-out then goes by what the pod serves, and by its timeout.
func (w *worker) log(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions) string {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	var text []byte
	core, err := corev1client.NewForConfigAndClient(w.Cluster.Config, w.Cluster.HTTP)
	if err == nil {
		text, err = core.Pods(pod.Namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	}
	if err != nil {
		w.Log.V(1).Info("A log of CoreDNS cannot be read", "pod", pod.Name, "error", err.Error())
		return ""
	}
	return string(text)
}
