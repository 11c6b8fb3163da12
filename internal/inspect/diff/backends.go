package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/source"
)

// target is what a port of a Service leads to.
type target struct {
	// pods is a selector in its namespace, or an external name.
	pods      string
	workloads []string
	// port is as it is written. number is what that stands for, where the files tell.
	port, number string
}

// targetOf reports false for a Service or a port that the files lack.
func (s *side) targetOf(backend source.Backend) (t target, known bool) {
	service := s.services[backend.Service]
	if service == nil {
		service = decode[corev1.Service](s.objects[backend.Service])
		s.services[backend.Service] = service
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return target{pods: service.Spec.ExternalName, port: backend.Port, number: backend.Port}, true
	}
	at := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Name == backend.Port || strconv.Itoa(int(port.Port)) == backend.Port
	})
	if at < 0 {
		return t, false
	}
	port := service.Spec.Ports[at]
	t.pods = fmt.Sprintf("the pods with %s in %s", labels.Set(service.Spec.Selector), backend.Service.Namespace)
	if len(service.Spec.Selector) == 0 {
		t.pods = "the endpoints of " + backend.Service.String()
	}
	t.port = cmp.Or(port.TargetPort.StrVal, strconv.Itoa(int(cmp.Or(port.TargetPort.IntVal, port.Port))))
	t.number = t.port
	for _, workload := range s.selected[backend.Service] {
		if t.workloads = append(t.workloads, workload.Ref.String()); workload.Target(port) != 0 {
			t.number = strconv.Itoa(int(workload.Target(port)))
		}
	}
	t.workloads = source.Distinct(t.workloads)
	return t, true
}

func (t target) String() string { return "the port " + t.port + " of " + t.pods }

func (t target) sameAs(other target) bool {
	return (t.port == other.port || t.number == other.number) && (t.pods == other.pods || (len(t.workloads) > 0 && slices.Equal(t.workloads, other.workloads)))
}

// compareBackends looks behind the Services, so that one which is renamed is no change, and one which selects other pods is.
func (c *comparison) compareBackends(before []opening, is opening, path string) {
	var names []string
	had := map[string]target{}
	for _, was := range before {
		names = append(names, was.backends...)
		for _, backend := range was.rule.Backends {
			if t, known := c.from.targetOf(backend); known && slices.Contains(was.backends, nameOf(backend)) {
				had[nameOf(backend)] = t
			}
		}
	}
	fresh := slices.Clone(is.backends)
	for _, backend := range is.rule.Backends {
		has, known := c.to.targetOf(backend)
		if !known || !slices.Contains(is.backends, nameOf(backend)) {
			continue
		}
		if was, found := had[nameOf(backend)]; found {
			c.compareTargets(was, has, is, path)
		}
		for _, was := range had {
			if was.sameAs(has) {
				fresh = slices.DeleteFunc(fresh, func(name string) bool { return name == nameOf(backend) })
			}
		}
	}
	same := slices.DeleteFunc(slices.Clone(before), func(was opening) bool { return was.requests != is.requests })
	isKept := func(was opening) bool {
		return was.destination() == is.destination() || (len(fresh) == 0 && len(is.backends) > 0 && len(was.backends) == len(is.backends))
	}
	if len(same) == 0 || slices.ContainsFunc(same, isKept) {
		return
	}
	effect := Neutral
	if c.from.isNew(opening{Verdict: is.Verdict, backends: fresh}) || (len(names) == 0 && is.serves()) {
		effect = effectOf(is.Exposure)
	}
	c.say(effect, Moved, is.claim, path, "leads to %s, and did to %s; it %s", is.destination(), same[0].destination(), describe(is.Verdict))
}

func (c *comparison) compareTargets(was, has target, is opening, path string) {
	more := slices.DeleteFunc(slices.Clone(has.workloads), func(name string) bool { return slices.Contains(was.workloads, name) })
	if !was.sameAs(has) {
		c.say(effectOf(is.Exposure), Moved, is.claim, path, "leads to %s, and did to %s; it %s", has, was, describe(is.Verdict))
	} else if len(was.workloads) > 0 && len(has.workloads) > len(was.workloads) {
		c.say(MayWiden, Moved, is.claim, path, "now also leads to the pods of %s", strings.Join(more, ", "))
	}
}
