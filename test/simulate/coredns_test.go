//go:build simulate

package simulate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	platformCorefile = ".:53 {\n    kubernetes cluster.local\n    forward . 192.0.2.53\n    reload\n}\n"
	kubeSystem       = "kube-system"
	canaryName       = "portico-coredns-canary"
	canaryAddress    = "10.244.0.99"
	// A zone's name says how CoreDNS takes it: no pod starts with a broken one, and only the canary with a treacherous one.
	sound       = "sound"
	broken      = "broken"
	treacherous = "treacherous"
)

// reloadAfter is how long each replica takes to see a new text.
var reloadAfter = map[string]time.Duration{"10.244.0.1": 2 * time.Second, "10.244.0.2": 7 * time.Second}

// coreDNS is a ClusterDNS, the pods of CoreDNS, and their kubelet.
type coreDNS struct {
	*installation

	model    model.Corefile
	versions []corefileVersion
	// canary is the text that the canary pod has, if there is one. refused has the zones that a pod would not take.
	canary, refused string
	zone            string
}

type corefileVersion struct {
	text string
	at   time.Time
}

func (in *installation) addCoreDNS() {
	c := &coreDNS{installation: in}
	in.coreDNS, in.observers, in.checks = c, append(in.observers, c.observe), append(in.checks, c.converged)
	c.model.ForeignEdit(platformCorefile)
	c.putCorefile(platformCorefile)
	in.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: %s, labels: {%s: "yes"}},
  spec: {selector: {matchLabels: {app: coredns}}, template: {metadata: {labels: {app: coredns}}, spec: {dnsPolicy: Default,
    containers: [{name: coredns, volumeMounts: [{name: config, mountPath: /etc/coredns}]}], volumes: [{name: config, configMap: {name: coredns}}]}}}}`,
		kubeSystem, usersLabel)
	for i := 1; i <= len(reloadAfter); i++ {
		in.apply(`{apiVersion: v1, kind: Pod, metadata: {name: coredns-%d, namespace: %s, labels: {app: coredns, %s: "yes"}}}`, i, kubeSystem, usersLabel)
		c.runPod(fmt.Sprint("coredns-", i), fmt.Sprint("10.244.0.", i))
	}
	c.ask(sound)
	in.racers = append(in.racers, func(r *http.Request) bool {
		racing := strings.HasSuffix(r.URL.Path, "/configmaps/coredns")
		if racing {
			c.editByHand()
		}
		return racing
	})
	in.inStorm("ClusterDNS", 20*time.Second, func(draw *rand.Rand) { c.ask(pick(draw, []string{sound, sound, broken, treacherous})) })
	in.inStorm("Corefile", 30*time.Second, func(*rand.Rand) {
		c.editByHand()
		in.recordFault(objectEdited, "Corefile")
	})
}

func (c *coreDNS) ask(nature string) {
	c.zone = fmt.Sprintf("%s-%d.example", nature, c.next())
	c.record("the Corefile is to have %s", c.zone)
	c.model.Ask(c.zone)
	c.apply(`{apiVersion: portico.dev/v1alpha1, kind: ClusterDNS, metadata: {name: default}, spec: {timeout: 30s, zones: [{name: %s, forward: [192.0.2.54]}]}}`,
		c.zone)
}

func (c *coreDNS) corefile() string { return c.versions[len(c.versions)-1].text }

func (c *coreDNS) putCorefile(text string) {
	c.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: %s}, data: {Corefile: %q}}`, kubeSystem, text)
}

func (c *coreDNS) editByHand() {
	block := fmt.Sprintf("hand-%d.example:53 {\n    forward . 192.0.2.55\n}\n", c.next())
	c.model.ForeignEdit(block)
	c.putCorefile(block + c.corefile())
}

func (c *coreDNS) observe(made change) {
	switch name := made.object().GetName(); {
	case made.resource == "configmaps" && name == "coredns":
		text, _, _ := unstructured.NestedString(made.object().Object, "data", "Corefile")
		c.versions = append(c.versions, corefileVersion{text, time.Now()})
		blocks := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !strings.HasSuffix(word, ".example:53") })
		if c.record("the Corefile has %s, by hand: %t", blocks, made.by == nil); made.by != nil {
			c.violate(c.model.Judge(text))
		}
	case name == canaryName && made.after == nil:
		c.canary = ""
	case name == canaryName && made.before == nil:
		c.canary = made.after.GetAnnotations()["portico.dev/text"]
		c.after(between(c.random("canary", c.moment()), time.Second, 3*time.Second), func() { c.runPod(canaryName, canaryAddress) })
	}
}

// runPod does the kubelet's part. The canary exits if its text is broken.
func (c *coreDNS) runPod(name, address string) {
	var pod corev1.Pod
	if !c.get(kubeSystem, name, &pod) {
		return
	}
	state, ready := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: pod.CreationTimestamp}}, corev1.ConditionTrue
	if name == canaryName && c.refuses(c.canary, broken) {
		state, ready = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}, corev1.ConditionFalse
	}
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: address, ContainerStatuses: []corev1.ContainerStatus{{Name: "coredns", State: state}},
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: pod.CreationTimestamp}},
	}
	program.Must(c, c.server.Client.Status().Update(c.Context(), &pod))
}

// refuses counts a fault for each zone that a pod would not take.
func (c *coreDNS) refuses(text, nature string) bool {
	_, rest, found := strings.Cut(text, nature)
	if zone, _, _ := strings.Cut(rest, ":"); found && !strings.Contains(c.refused, zone) {
		c.refused += zone
		c.recordFault(corefileRefused, nature+zone)
	}
	return found
}

// loaded returns the text that a pod serves, or nothing.
func (c *coreDNS) loaded(address string) string {
	if address == canaryAddress {
		if c.refuses(c.canary, broken) {
			return ""
		}
		c.model.Try(c.canary)
		return c.canary
	}
	for _, version := range slices.Backward(c.versions) {
		if time.Since(version.at) >= reloadAfter[address] && !c.refuses(version.text, broken) && !c.refuses(version.text, treacherous) {
			return version.text
		}
	}
	return platformCorefile
}

// Exchange answers for a pod. Portico's revision block is a hosts file with one line.
func (p *process) Exchange(_ context.Context, address string, query *dns.Msg) *dns.Msg {
	p.awaitThaw()
	p.Lock()
	defer p.Unlock()
	host, _, _ := net.SplitHostPort(address)
	text := p.coreDNS.loaded(host)
	if text == "" {
		return nil
	}
	answer, name := new(dns.Msg).SetReply(query), query.Question[0].Name
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1]+"." == name {
			answer.Authoritative, answer.Answer = true, []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name}, A: net.ParseIP(fields[0])}}
		}
	}
	return answer
}

// Listens is asked only about a pod that gave no answer, which here is one that has exited.
func (p *process) Listens(context.Context, string) bool { return false }

func (c *coreDNS) converged() *model.Violation {
	var object v1alpha1.ClusterDNS
	c.get("", "default", &object)
	ready, text := meta.FindStatusCondition(object.Status.Conditions, "Ready"), c.corefile()
	want := map[string]string{sound: "Serving", broken: "CanaryFailed", treacherous: "RolledBack"}[strings.Split(c.zone, "-")[0]]
	if ready == nil || ready.ObservedGeneration != object.Generation || ready.Reason != want || c.canary != "" ||
		strings.Contains(text, c.zone) != (want == "Serving") || strings.Contains(text, treacherous) {
		return diverges("Corefile", "is %q with the condition %v and a canary: %t, want %s for %s", text, ready, c.canary != "", want, c.zone)
	}
	return nil
}
