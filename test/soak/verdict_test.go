//go:build soak

package soak

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/garbage"
	"github.com/portico-k8s/portico/test/soak/model"
)

// settle injects nothing, and waits until all that is stored, served and reported is what the objects ask for.
func (s *soak) settle() {
	began, wanted := time.Now(), map[bool]map[string][]string{false: s.objects.wanted(false), true: s.objects.wanted(true)}
	var subject string
	err := await(s.ctx, 250*time.Millisecond, func() (err error) {
		for _, b := range s.backends {
			if subject, err = b.converged(wanted[b.onlyIngresses]); err != nil {
				return fmt.Errorf("on %s: %w", b.name, err)
			}
		}
		for _, w := range s.allowLists {
			if subject, err = w.service.Name, w.converged(); err != nil {
				return err
			}
		}
		if subject, err = "ExposurePolicy", s.policies.converged(); err != nil {
			return err
		}
		subject = "`portico plan`"
		if output, _ := s.command("plan"); strings.Count(output, "No changes.") != len(s.backends)+len(s.allowLists)+len(s.policies.names()) {
			return fmt.Errorf("says:\n%s", output)
		}
		return nil
	})
	if err != nil {
		s.violate(&model.Violation{Rule: model.Converges, Subject: subject, Detail: err.Error()})
	}
	s.stopIfFailed()
	s.Logf("converged in %s", time.Since(began).Round(100*time.Millisecond))
}

// converged returns a host that is not as it should be.
func (b *backend) converged(wanted map[string][]string) (host string, err error) {
	defer b.enter()()
	if b.record("Nobody", func(model.Write) *model.Violation { return nil }) {
		b.check(fmt.Errorf("%s changed behind its tap", b.name))
	}
	foreign := b.model.Foreign()
	hosts := maps.Clone(wanted)
	for _, r := range b.state {
		if slices.Contains(foreign, r) {
			hosts[r.Host] = model.Addresses(foreign, r.Host)
		} else if wanted[r.Host] == nil {
			return r.Host, fmt.Errorf("%v is left over", r)
		}
	}
	for _, host := range b.objects.hosts[len(b.objects.hosts)-objectCount/2:] {
		hosts[host] = wanted[host] // Those that have just gone must no longer be served.
	}
	for host, want := range hosts {
		if got := model.Addresses(b.state, host); !slices.Equal(got, want) {
			return host, fmt.Errorf("it has the addresses %q, want %q", got, want)
		}
		if b.address == "" {
			continue
		}
		if err := harness.Answers(b.address, host, "A", want...); err != nil {
			return host, err
		}
	}
	return b.name, b.ready(wanted)
}

func (b *backend) targetReady(wanted map[string][]string) error {
	var target v1alpha1.DNSTarget
	if err := b.Client.Get(b.ctx, client.ObjectKey{Name: b.name}, &target); err != nil {
		return err
	}
	if status := target.Status; !harness.HasCondition(status.Conditions, "Ready=True") || int(status.Names) != len(wanted) {
		return fmt.Errorf("its status is %+v, want Ready with %d names", status, len(wanted))
	}
	return nil
}

// command runs one against the cluster, and searches its output.
func (s *soak) command(args ...string) (output string, status int) {
	return s.runCommand(append(args, s.Flags()...)...)
}

func (s *soak) runCommand(args ...string) (output string, status int) {
	cmd := exec.CommandContext(s.ctx, *portico, args...)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.check(err)
	}
	s.scan("the output of "+args[0], string(text))
	return string(text), cmd.ProcessState.ExitCode()
}

// scanCommands has every backend answer every call with each kind of garbage that repeats the credentials.
func (s *soak) scanCommands() {
	const couldNotTell = 1
	for choice, each := range garbage.HTTP {
		if !each.RepeatsCredentials() {
			continue
		}
		for _, b := range s.backends {
			b.set(&trap{kind: garbled, choice: choice, stays: true})
		}
		for _, args := range [][]string{{"plan"}, {"plan", "-o", "json"}, {"doctor"}, {"explain", contestedHost}, {"map", "-o", "json"}} {
			// The name shows that the command got as far as the backends.
			if output, status := s.command(args...); !strings.Contains(output, "opnsense") || (args[0] == "plan" && status != couldNotTell) {
				s.check(fmt.Errorf("%s ended with the status %d while every backend sent %s:\n%s", args, status, each.Name, output))
			}
		}
	}
}

// scan searches text that Portico has written for people.
func (s *soak) scan(where, text string) { s.violate(s.credentials.Judge(where, text)) }
