package pulumi_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// The target's owner is immutable and its spec depends on the controller, so a careless diff would replace it too.
const ingressProgram = `
resources:
  public:
    type: portico:IngressController
    properties:
      labels: {team: web}
      spec:
        namespace: first
        replicas: 3
        config: {log.level: INFO, accesslog: "true"}
        resources: {requests: {cpu: 1, memory: 1Gi}}
        podTemplate: {metadata: {annotations: {example.test/note: kept}}}
    options: {customTimeouts: {create: 5m, update: 5m, delete: 5m}}
  lan:
    type: portico:DNSTarget
    properties:
      waitForReady: false
      spec: {owner: homelab, domains: [home.example], builtin: {}, select: {ingressClasses: ["${public.name}"]}}
outputs:
  address: ${public.address}
  engine: ${public.spec.engine}
`

// operated returns a stack whose cluster runs Portico already.
func operated(t *testing.T, text string) *stack {
	t.Parallel()
	s := newStack(t)
	s.operate("run", "--kubeconfig", s.Kubeconfig, "--parts=dns,ingress,policy")
	s.declare(text)
	s.initialise()
	return s
}

func (s *stack) public() *v1alpha1.IngressController {
	s.Helper()
	return get[v1alpha1.IngressController](s, "", "public")
}

func TestIngressController(t *testing.T) {
	operated(t, ingressProgram).follow(
		step{"time-out", timeOut},
		step{"update", update},
		step{"timed-out-update-is-undone", timedOutUpdateIsUndone},
		step{"drift", drift},
		step{"replace", replace},
		step{"namesake", namesake},
		step{"deleted-and-interrupted", deletedAndInterrupted},
		step{"import", importObject},
		step{"delete-waits", deleteWaits},
	)
}

func timeOut(s *stack) {
	// Once the operator has reported on one controller, the short time-out is not spent on its start.
	early := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "early"}}
	must(s, s.Client.Create(s.Context(), early))
	program.Eventually(s, func() error {
		if len(get[v1alpha1.IngressController](s, "", "early").Status.Conditions) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	must(s, s.Client.Delete(s.Context(), early))

	s.noAddresses = true
	s.edit("create: 5m", "create: 10s")
	output := s.fails(up, "Waiting for IngressController public to be Ready", "timed out after 10s")
	ready := meta.FindStatusCondition(s.public().Status.Conditions, v1alpha1.ConditionReady)
	s.contains(output, "timed out after 10s waiting for IngressController public to be Ready: "+ready.Reason+": "+ready.Message)
	uid := s.public().UID
	s.contains(s.state(), string(uid), "initErrors")
	s.contains(s.pulumi(refresh...), "unhealthy")
	s.contains(s.state(), string(uid), "initErrors")

	s.noAddresses = false
	s.edit("create: 10s", "create: 5m")
	s.pulumi(up...)
	s.want("the UID", s.public().UID, uid)
	s.want("the address", s.output("address"), assignedAddress)
	s.want("the default engine", s.output("engine"), "Traefik")
	s.pulumi(unchanged...)
}

func update(s *stack) {
	s.byHand(s.public(), `{"metadata": {"labels": {"other": "theirs"}}, "spec": {"domain": "apps.home.example"}}`)
	s.edit("replicas: 3", "engine: Traefik", `log.level: INFO, accesslog: "true"`, "log.level: DEBUG", "      labels: {team: web}\n", "")
	s.plans(`update public labels.team:delete spec.config.accesslog:delete spec.config["log.level"]:update spec.replicas:update`)
	s.pulumi(up...)
	live := s.public()
	s.want("replicas", *live.Spec.Replicas, 2)
	s.want("config", live.Spec.Config, map[string]string{"log.level": "DEBUG"})
	s.want("the hand-set label", live.Labels, map[string]string{"other": "theirs"})
	s.want("the hand-set field", live.Spec.Domain, "apps.home.example")
	s.want("the generation that Ready is about", live.Status.ObservedGeneration, live.Generation)
}

// The old generation's Ready is still True here, and Pulumi keeps the old inputs after the time-out.
func timedOutUpdateIsUndone(s *stack) {
	s.operator.Kill()
	s.edit("engine: Traefik", "watchNamespace: web", "update: 5m", "update: 1s")
	s.fails(up, "timed out", "has not reported on this spec")
	s.want("watchNamespace", s.public().Spec.WatchNamespace, "web")

	s.operate("run", "--kubeconfig", s.Kubeconfig, "--parts=dns,ingress")
	s.edit("watchNamespace: web", "engine: Traefik", "update: 1s", "update: 5m")
	s.pulumi(up...)
	s.want("watchNamespace", s.public().Spec.WatchNamespace, "")
}

func drift(s *stack) {
	s.byHand(s.public(), `{"spec": {"replicas": 5, "config": {"log.level": "ERROR"}}}`)
	s.pulumi(refresh...)
	s.plans(`update public spec.config["log.level"]:update spec.domain:delete spec.replicas:update`)
	s.pulumi(up...)
	live := s.public().Spec
	s.want("the repaired fields", []any{*live.Replicas, live.Config["log.level"], live.Domain}, []any{2, "DEBUG", ""})
}

func replace(s *stack) {
	s.byHand(get[corev1.Service](s, "first", "portico-public"), `{"spec": {"loadBalancerSourceRanges": ["203.0.113.0/24"]}}`)
	program.Eventually(s, func() error {
		if len(s.public().Status.AllowedSourceRanges) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	controller, target := s.public().UID, get[v1alpha1.DNSTarget](s, "", "lan").UID
	s.edit("namespace: first", "namespace: second")
	s.fails(up, "copy them to spec.publish.allowedSourceRanges")
	s.edit("engine: Traefik", "publish: {allowedSourceRanges: [203.0.113.0]}")
	s.fails(up, "must be a network such as")
	s.want("the UID after two refusals", s.public().UID, controller)

	s.edit("203.0.113.0", "203.0.113.0/24")
	s.plans("replace public spec.namespace:update-replace spec.publish.allowedSourceRanges:add")
	s.pulumi(up...)
	s.absent(&corev1.Service{}, "first", "portico-public")
	s.want("the ranges", get[corev1.Service](s, "second", "portico-public").Spec.LoadBalancerSourceRanges, []string{"203.0.113.0/24"})
	s.want("the UID of the target that depends on it", get[v1alpha1.DNSTarget](s, "", "lan").UID, target)
}

func namesake(s *stack) {
	target := get[v1alpha1.DNSTarget](s, "", "lan")
	must(s, s.Client.Delete(s.Context(), target))
	other := &v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: "lan"}, Spec: target.Spec}
	must(s, s.Client.Create(s.Context(), other))
	s.fails(destroy, "DNSTarget lan is not the one in the stack")
	must(s, s.Client.Delete(s.Context(), get[v1alpha1.DNSTarget](s, "", "lan")))
}

func deletedAndInterrupted(s *stack) {
	must(s, s.Client.Delete(s.Context(), s.public()))
	program.Eventually(s, func() error {
		var left v1alpha1.IngressControllerList
		if err := s.Client.List(s.Context(), &left); err != nil || len(left.Items) > 0 {
			return errors.Join(os.ErrExist, err)
		}
		return nil
	})
	s.pulumi(refresh...)
	s.plans("create lan", "create public")

	s.noAddresses = true
	cmd, interrupted := s.command("pulumi", up...), false
	output, _ := s.try(cmd, func(output string) { // The output shows how it ended.
		if !interrupted && strings.Contains(output, "Waiting for IngressController") {
			interrupted = true
			must(s, cmd.Process.Signal(os.Interrupt))
		}
	})
	s.contains(output, "cancelled while waiting for IngressController public")
	s.contains(s.state(), string(s.public().UID))
	s.noAddresses = false
	s.pulumi(up...)
}

func importObject(s *stack) {
	must(s, s.Client.Create(s.Context(), &v1alpha1.IngressController{
		ObjectMeta: metav1.ObjectMeta{Name: "inside"}, Spec: v1alpha1.IngressControllerSpec{Domain: "in.home.example", Replicas: new(int32(4))},
	}))
	s.edit("outputs:", "  inside:\n    type: portico:IngressController\n    properties: {spec: {replicas: 1}}\noutputs:")
	s.fails(up, "already exists", "pulumi import portico:index:IngressController inside inside")
	s.want("replicas", *get[v1alpha1.IngressController](s, "", "inside").Spec.Replicas, 4)

	s.fails([]string{"import", "--yes", "--skip-preview", "portico:index:IngressController", "missing", "missing"}, "does not exist")
	code := s.pulumi("import", "--yes", "--skip-preview", "--protect=false", "portico:index:IngressController", "inside", "inside")
	s.contains(code, "domain: in.home.example", "replicas: 4")
	if strings.Contains(code, "drainSeconds") {
		s.Errorf("the imported code states a default:\n%s", code)
	}
	s.plans("update inside spec.domain:delete spec.replicas:update")
	s.pulumi(up...)
	s.want("the field that another client had set", get[v1alpha1.IngressController](s, "", "inside").Spec.Domain, "")
}

func deleteWaits(s *stack) {
	s.byHand(get[v1alpha1.DNSTarget](s, "", "lan"), `{"metadata": {"finalizers": ["example.test/backup"]}}`)
	released := false
	s.run(s.command("pulumi", destroy...), func(output string) {
		if !released && strings.Contains(output, "held by example.test/backup") {
			released = true
			s.byHand(get[v1alpha1.DNSTarget](s, "", "lan"), `{"metadata": {"finalizers": null}}`)
		}
	})
	s.want("it waited", released, true)
	s.absent(&v1alpha1.IngressController{}, "", "public")
	s.absent(&corev1.Service{}, "second", "portico-public")
}
