//go:build integration

package operator_test

import (
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// These tests replay the incident in which kubernetes-pfsense-controller was
// refused a list of Ingresses, took that for none, and emptied the router.

const ingressRule = `{apiGroups: ["networking.k8s.io"], resources: ["ingresses"], verbs: [list, watch]}`

// grant gives the test's user the chart's default rights, less those on some resources.
func (s *sandbox) grant(withheld ...string) {
	s.Helper()
	harness.Must(s, s.Grant(s.Context(), s.namespace, []string{"dns"}, withheld...))
}

// withhold returns once the API server refuses the user a list of the resource.
func (s *sandbox) withhold(user *rest.Config, resource string, list client.ObjectList) {
	s.Helper()
	s.grant(resource)
	asUser, err := client.New(user, client.Options{})
	harness.Must(s, err)
	program.Eventually(s, func() error {
		if asUser.List(s.Context(), list, client.InNamespace(cluster.Namespace)) == nil {
			return fmt.Errorf("%s may still list %s", s.namespace, resource)
		}
		return nil
	})
}

// incident is three targets, with no deletion limit to fall back on, and where each answers.
type incident struct {
	*sandbox

	servers map[string]string
}

func (s *sandbox) incident() incident {
	s.Helper()
	server, firewall := bind.Start(s, "home.example"), pfsense.Start(s, pfsense.Options{})
	for name, backend := range map[string]harness.Backend{
		"builtin": harness.Builtin, "bind": s.BIND("bind", server), "pfsense": s.PfSense("pfsense", firewall, pfsense.Resolver),
	} {
		target := harness.Target(name, s.domain, backend)
		target.Spec.DeletionLimit = new(int32(1000))
		s.Put(target)
	}
	s.Put(s.ingress("web", "192.0.2.1"), s.ingress("gone", "192.0.2.2"), s.service("lb", "192.0.2.3"), s.service("old-lb", "192.0.2.4"))
	return incident{s, map[string]string{"builtin": s.DNS, "bind": server.Address, "pfsense": firewall.ResolverAddress}}
}

func (i incident) everywhere(label string, addresses ...string) {
	i.Helper()
	for _, server := range i.servers {
		harness.WaitA(i, server, i.host(label), addresses...)
	}
}

func (i incident) waitAll(condition string, fragments ...string) {
	i.Helper()
	for name := range i.servers {
		i.WaitCondition(name, condition, fragments...)
	}
}

func (i incident) published() {
	i.Helper()
	for name := range i.servers {
		i.WaitStatus(name, func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 4 })
	}
}

// survive goes on from the moment at which Ingresses became unreadable.
func (i incident) survive() {
	i.Helper()
	i.waitAll("SourcesReadable=False", ingressRule)
	i.waitAll("Ready=False/SourcesUnknown")
	i.Delete(i.ingress("gone"), i.service("old-lb"))
	i.Put(i.service("lb", "192.0.2.30"), i.service("new-lb", "192.0.2.5"))
	i.everywhere("lb", "192.0.2.30")
	i.everywhere("new-lb", "192.0.2.5")
	// The operator has now acted on events that came after the deletions.
	for _, server := range i.servers {
		for label, address := range map[string]string{"web": "192.0.2.1", "gone": "192.0.2.2", "old-lb": "192.0.2.4"} {
			harness.Must(i, harness.Answers(server, i.host(label), "A", address))
		}
	}

	i.grant()
	i.waitAll("SourcesReadable=True")
	i.everywhere("gone")
	i.everywhere("old-lb")
	i.everywhere("web", "192.0.2.1")
	i.waitAll("Ready=True")
}

func forbiddenAtStart(s *sandbox) {
	user, kubeconfig := s.User(s, s.namespace)
	s.grant()
	i := s.incident()
	operator := s.Operate("--kubeconfig", kubeconfig)
	i.published()

	operator.Kill()
	s.withhold(user, "ingresses", &networkingv1.IngressList{})
	harness.Command(s, "", "names", "--kubeconfig", kubeconfig, "--state-dir", s.TempDir()).Want(s, 1, ingressRule)
	operator.Start()
	i.survive()
}

func forbiddenWhileRunning(s *sandbox) {
	user, _ := s.User(s, s.namespace)
	s.grant()
	proxy := cluster.NewProxy(s, user)
	i := s.incident()
	s.Operate("--kubeconfig", proxy.Kubeconfig)
	i.published()

	s.withhold(user, "ingresses", &networkingv1.IngressList{})
	proxy.CutWatches("ingresses") // The server would within a minute.
	i.survive()
}

// expiredWatch shows that what a relist finds missing is inferred, however it went.
func expiredWatch(s *sandbox) {
	proxy := cluster.NewProxy(s, s.Config)
	s.Put(harness.Target("lan", s.domain, harness.Builtin))
	for i := range 8 {
		s.Put(s.ingress(fmt.Sprint("app", i), "192.0.2.1"))
	}
	s.Operate("--kubeconfig", proxy.Kubeconfig)
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 8 })

	proxy.Freeze("ingresses")
	for i := range 6 {
		s.Delete(s.ingress(fmt.Sprint("app", i)))
	}
	s.Put(s.ingress("missed", "192.0.2.2"))
	proxy.Expire("ingresses")
	harness.WaitA(s, s.DNS, s.host("missed"), "192.0.2.2")
	s.WaitCondition("lan", "DeletionsHeld=True", "6 of", "portico approve lan")
	s.WaitEvent(s.Target("lan"), "ApprovalNeeded", "portico approve lan")
	harness.Must(s, harness.Answers(s.DNS, s.host("app0"), "A", "192.0.2.1"))

	s.Command("approve", "lan").Want(s, 2, s.host("app5"), "Not approved")
	s.Command("approve", "lan", "--yes", "--id", "0123").Want(s, 1, "look at it again")
	harness.Command(s, "y\n", append([]string{"approve", "lan"}, s.Flags()...)...).Want(s, 0, "Approved")
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 3 && status.HeldRemovals == nil })
	s.Command("approve", "lan").Want(s, 0, "holds no removals")
}
