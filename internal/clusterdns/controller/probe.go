package controller

import (
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"strings"
	"sync"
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
)

// inquire asks all pods at once, each at its own address.
func (w *worker) inquire(ctx context.Context, inquiry *plan.Inquiry) map[string]plan.Reply {
	replies := make([]plan.Reply, len(inquiry.Pods))
	var asking sync.WaitGroup
	for i := range inquiry.Pods {
		asking.Go(func() { replies[i] = w.ask(ctx, &inquiry.Pods[i], inquiry) })
	}
	asking.Wait()
	byPod := map[string]plan.Reply{}
	for i, pod := range inquiry.Pods {
		byPod[pod.Name] = replies[i]
	}
	return byPod
}

func (w *worker) ask(ctx context.Context, pod *corev1.Pod, inquiry *plan.Inquiry) (reply plan.Reply) {
	if pod.Status.PodIP == "" {
		return reply
	}
	address := net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(inquiry.Port)))
	answer := w.network.exchange(ctx, address, corefile.RevisionQuery(inquiry.Revision))
	reply.Serves = corefile.ServesRevision(answer, inquiry.Revision)
	// A pod with no revision block forwards that query, perhaps to a server that is down.
	reply.Reached = answer != nil || w.network.listens(ctx, address)
	reply.Failures = resolve(ctx, w.network, address, inquiry.Names)

	if !inquiry.LogsSince.IsZero() {
		options := corev1.PodLogOptions{Container: inquiry.Container, SinceTime: new(metav1.NewTime(inquiry.LogsSince)), TailLines: new(int64(logLines))}
		if !reply.Serves {
			reply.Log = w.log(ctx, pod, options)
		}
		for _, status := range pod.Status.ContainerStatuses {
			if ended := status.LastTerminationState.Terminated; status.Name == inquiry.Container && ended != nil && !ended.FinishedAt.Time.Before(inquiry.LogsSince) {
				options.Previous = true
				reply.CrashLog = w.log(ctx, pod, options)
			}
		}
	}
	return reply
}

// resolve returns what happened to each of the names that got no proper answer.
func resolve(ctx context.Context, network podNetwork, address string, names []string) map[string]string {
	failures := map[string]string{}
	var mutex sync.Mutex
	var asking sync.WaitGroup
	for _, name := range names {
		asking.Go(func() {
			asked := strings.Replace(name, "*", "portico-"+strings.ToLower(rand.Text()[:12]), 1)
			if name == "*." {
				asked = "probe." + asked // Resolvers such as systemd-resolved do not pass on a name of one label.
			}
			answer := network.exchange(ctx, address, new(dns.Msg).SetQuestion(asked, dns.TypeA))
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

// podNetwork reaches CoreDNS's pods by address and port.
type podNetwork interface {
	// exchange returns nil if no answer comes.
	exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg
	listens(ctx context.Context, address string) bool
}

// sockets is the real podNetwork.
type sockets struct{}

func (sockets) exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg {
	for range queryTries {
		if answer, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeContext(ctx, query, address); err == nil {
			return answer
		}
	}
	return nil
}

func (sockets) listens(ctx context.Context, address string) bool {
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
