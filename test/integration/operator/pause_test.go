//go:build integration

package operator_test

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// pauseDeleteAfter is shorter than a takeover, and longer than the shortest pause that the operator notices.
const pauseDeleteAfter = 5 * time.Second

// returning are few enough to need no approval.
var returning = []string{"a", "b", "c"}

// paused is an operator under SIGSTOP that has watched the deletion of some Ingresses. All but "gone" have come back since.
type paused struct {
	*harness.Operator

	server *bind.Server
}

func pauseDuringDeleteAfter(s *sandbox, flags ...string) paused {
	p, proxy := paused{server: bind.Start(s, s.domain)}, cluster.NewProxy(s, s.Config)
	target := harness.Target("lan", s.domain, s.BIND("lan", p.server))
	target.Spec.DeleteAfter, target.Spec.DeletionLimit = harness.Duration(pauseDeleteAfter), new(int32(0))
	s.Put(target)
	p.Operator = s.Operate(append(flags, "--kubeconfig", proxy.Kubeconfig)...)
	deleted := append([]string{"gone"}, returning...)
	for _, label := range deleted {
		s.publish(p.server, label)
	}
	for _, label := range deleted {
		s.Delete(s.ingress(label))
	}
	s.publish(p.server, "after-the-deletions") // One watch delivers both, in order.
	p.Signal(syscall.SIGSTOP)
	proxy.Freeze("ingresses") // So the timers always win the race against the watch.
	for _, label := range returning {
		s.Put(s.ingress(label, "192.0.2.1"))
	}
	return p
}

func (s *sandbox) publish(server *bind.Server, label string) {
	s.Put(s.ingress(label, "192.0.2.1"))
	harness.WaitA(s, server.Address, s.host(label), "192.0.2.1")
}

func pausedLeader(s *sandbox) {
	leader := pauseDuringDeleteAfter(s, "--leader-elect")
	s.Operate("--leader-elect", "--dns-listen", "")
	s.publish(leader.server, "after-the-takeover")
	for _, label := range returning { // On a very slow machine they went before the pause.
		harness.WaitA(s, leader.server.Address, s.host(label), "192.0.2.1")
	}
	serial := leader.server.Serial(s.domain)

	leader.Signal(syscall.SIGCONT)
	program.Eventually(s, func() error {
		select {
		case <-leader.Exited():
			return nil
		default:
			return fmt.Errorf("the process %d still runs", leader.PID())
		}
	})
	if !strings.Contains(leader.Output(), "leader election lost") {
		s.Error("the old leader did not say why it ended")
	}
	if now := leader.server.Serial(s.domain); now != serial {
		s.Errorf("the zone changed, to %q", leader.server.Dump(s.domain))
	}
}

func pausedAlone(s *sandbox) {
	operator := pauseDuringDeleteAfter(s)
	time.Sleep(pauseDeleteAfter)
	before := len(operator.Output())
	operator.Signal(syscall.SIGCONT)
	harness.WaitA(s, operator.server.Address, s.host("gone"))
	s.publish(operator.server, "after-the-pause")
	for line := range strings.Lines(operator.Output()[before:]) {
		if strings.Contains(line, "msg=Removed") && !strings.Contains(line, s.host("gone")) {
			s.Errorf("it removed a name that had come back: %s", line)
		}
	}
}
