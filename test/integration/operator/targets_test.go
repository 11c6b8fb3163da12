//go:build integration

package operator_test

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func annotated(object client.Object, key, value string) client.Object {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
	return object
}

func splitHorizon(s *sandbox) {
	server := bind.Start(s, "home.example")
	lan, public := harness.Target("lan", s.domain, harness.Builtin), harness.Target("public", s.domain, s.BIND("bind", server))
	lan.Spec.TargetFrom = v1alpha1.TargetFromStatus
	public.Spec.Select, public.Spec.AllowedTargets = &v1alpha1.Selection{OptIn: true}, []string{"203.0.113.0/24"}
	leak := annotated(s.ingress("leak", "192.0.2.3"), "portico.dev/dns", "true")
	s.Put(lan, public, leak,
		s.ingress("private", "192.0.2.1"),
		annotated(annotated(s.ingress("both", "192.0.2.2"), "portico.dev/dns", "true"), "external-dns.alpha.kubernetes.io/target", "203.0.113.2"),
		annotated(harness.LoadBalancer(s.namespace+"-inside", "app", s.host("app"), "192.0.2.4"), "portico.dev/dns-targets", "lan"),
		annotated(annotated(harness.LoadBalancer(s.namespace+"-outside", "app", s.host("app"), "203.0.113.4"), "portico.dev/dns-targets",
			"public"), "dns.pfsense.org/enabled", "1"),
	)
	s.Operate()
	s.WaitProblem("public", s.host("leak"), "TargetNotAllowed")
	s.WaitEvent(leak, "TargetNotAllowed", "192.0.2.3")
	for label, want := range map[string][2][]string{
		"private": {{"192.0.2.1"}, nil}, "both": {{"192.0.2.2"}, {"203.0.113.2"}}, "leak": {{"192.0.2.3"}, nil}, "app": {{"192.0.2.4"}, {"203.0.113.4"}},
	} {
		harness.WaitA(s, s.DNS, s.host(label), want[0]...)
		harness.WaitA(s, server.Address, s.host(label), want[1]...)
	}
	s.Command("names").Want(s, 2, "Service/split-horizon-outside/app", "Refused")
}

func rivalTargets(s *sandbox) {
	server := bind.Start(s, "home.example")
	backend := s.BIND("bind", server)
	s.Put(harness.Target("zulu", s.domain, backend), annotated(s.ingress("app", "192.0.2.1"), "portico.dev/target", "192.0.2.2"))
	s.Operate("--resync=200ms")
	s.WaitStatus("zulu", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })
	serial := server.Serial("home.example")

	// One is plainly on the same server; the other hides that behind another spelling; the third has another owner.
	same, disguised, stranger := harness.Target("alpha", s.domain, backend), harness.Target("disguised", s.domain,
		backend), harness.Target("stranger", s.domain, backend)
	disguised.Spec.RFC2136.Server = strings.Replace(server.Address, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
	stranger.Spec.Owner = "other"
	for _, rival := range []*v1alpha1.DNSTarget{same, disguised, stranger} {
		rival.Spec.TargetFrom, rival.Spec.DeletionPolicy = v1alpha1.TargetFromStatus, v1alpha1.DeletionPolicyDelete
		s.Put(rival)
		s.WaitProblem(rival.Name, s.host("app"), "OwnedByOther")
	}
	s.WaitCondition("alpha", "Ready=False/TargetConflict", "zulu")
	s.WaitProblem("zulu", "", "TargetConflict")
	s.WaitCondition("zulu", "Ready=True")
	for _, rival := range []*v1alpha1.DNSTarget{same, disguised, stranger} {
		s.Delete(rival)
		s.WaitGone(rival)
	}
	if now := server.Serial("home.example"); now != serial {
		s.Fatalf("the rivals made %d updates", now-serial)
	}
	s.WaitStatus("zulu", func(status *v1alpha1.DNSTargetStatus) bool { return len(status.Problems) == 0 })
}

func badConfiguration(s *sandbox) {
	server := bind.Start(s, "home.example")
	regex, secret := harness.Target("regex", s.domain, harness.Builtin), harness.Target("secret", s.domain, s.BIND("bind", server))
	regex.Spec.Select = &v1alpha1.Selection{HostRegex: "(?<=lookbehind"}
	secret.Spec.RFC2136.TSIG.SecretRef = v1alpha1.SecretRef{Name: "later", Keys: map[string]string{"secret": "tsig"}}
	odd := annotated(s.ingress("app", "192.0.2.1"), "portico.dev/hostname", "two words."+s.domain+", OK."+s.domain+".")
	s.Put(regex, secret, harness.Target("router", s.domain, harness.OnRouter("absent", "")), odd)
	s.Operate()
	s.WaitCondition("regex", "Ready=False/InvalidSpec", "spec.select.hostRegex")
	s.WaitCondition("router", "Ready=False/RouterNotFound", "absent")
	s.WaitCondition("secret", "Ready=False/InvalidSecret", "no Secret later", "portico-system")
	s.Put(harness.Secret("later", map[string]string{"secret": server.Secret}))
	s.WaitCondition("secret", "Ready=False/InvalidSecret", `"tsig"`)
	s.Put(harness.Secret("later", map[string]string{"tsig": server.Secret}))
	harness.WaitA(s, server.Address, s.host("ok"), "192.0.2.1")
	s.WaitEvent(odd, "InvalidName", "two words")

	s.Edit("regex", func(spec *v1alpha1.DNSTargetSpec) { spec.Select.HostRegex = "^app" })
	s.WaitStatus("regex", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })
	s.Delete(odd)

	for fragment, edit := range map[string]func(*v1alpha1.DNSTargetSpec){
		"owner is immutable":   func(spec *v1alpha1.DNSTargetSpec) { spec.Owner = "other" },
		"backend is immutable": func(spec *v1alpha1.DNSTargetSpec) { spec.Builtin, spec.RFC2136 = nil, secret.Spec.RFC2136 },
	} {
		before := s.Target("regex")
		after := before.DeepCopy()
		edit(&after.Spec)
		if err := s.Client.Patch(s.Context(), after, client.MergeFrom(before)); !strings.Contains(fmt.Sprint(err), fragment) {
			s.Errorf("got %v, want %q", err, fragment)
		}
	}
}

func (s *sandbox) deletingTarget(server *bind.Server) *v1alpha1.DNSTarget {
	s.Helper()
	target := harness.Target("lan", s.domain, s.BIND("bind", server))
	target.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
	s.Put(target, s.ingress("app", "192.0.2.1"))
	s.Operate()
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })
	if !slices.Contains(s.Target("lan").Finalizers, v1alpha1.RecordsFinalizer) {
		s.Fatal("there is no finalizer")
	}
	return target
}

func stuckFinalizer(s *sandbox) {
	server := bind.Start(s, "home.example")
	target := s.deletingTarget(server)
	server.Stop()
	s.Delete(target)
	s.WaitCondition("lan", "Ready=False/Deleting", "Retain")
	s.Edit("lan", func(spec *v1alpha1.DNSTargetSpec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyRetain })
	s.WaitGone(target)
	server.Restart()
	harness.Must(s, harness.Answers(server.Address, s.host("app"), "A", "192.0.2.1"))
}

func uninstall(s *sandbox) {
	server := bind.Start(s, "home.example")
	s.deletingTarget(server)
	s.UninstallCRD(s, "dnstargets.portico.dev")
	harness.Must(s, harness.Answers(server.Address, s.host("app"), "A", "192.0.2.1"))
	s.Command("plan").Want(s, 1, "portico crds")
}
