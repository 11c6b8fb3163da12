//go:build integration

package pfsense_test

import (
	"sync"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestVersion(t *testing.T) {
	t.Parallel()
	firewall := standin.Start(t, standin.Options{Flavour: standin.CE27})
	for _, endpoint := range []remote.Endpoint{
		{URL: firewall.URL, Password: firewall.Password, CA: firewall.CA},
		{URL: firewall.URL + "/", Username: "admin", Password: firewall.Password, CA: firewall.CA},
		{URL: firewall.URL + "/xmlrpc.php", Password: firewall.Password, Fingerprint: firewall.Fingerprint},
	} {
		if version, err := newClient(t, endpoint, freshLimiters(t)).Version(t.Context()); err != nil || version != "2.7.2-RELEASE" {
			t.Errorf("%s: got %q, %v", endpoint.URL, version, err)
		}
	}
}

func TestNoLockoutAcrossClientsAndRestarts(t *testing.T) {
	t.Parallel()
	for part, spoil := range map[string]func(*standin.Firewall){
		"password is wrong": func(firewall *standin.Firewall) { firewall.SetPassword("changed") },
		"HA node sync":      func(firewall *standin.Firewall) { firewall.SetPrivileged(false) },
	} {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			firewall := standin.Start(t, standin.Options{})
			spoil(firewall)
			endpoint := remote.Endpoint{URL: firewall.URL, Password: firewall.Password, CA: firewall.CA}
			folder := state.Folder(t.TempDir())
			for range 3 {
				limiters := remote.NewLimiters(folder)
				var targets sync.WaitGroup
				for range 4 {
					client := newClient(t, endpoint, limiters)
					targets.Go(func() {
						_, err := client.Version(t.Context())
						program.WantFault(t, err, fault.AuthenticationFailed, part)
					})
				}
				targets.Wait()
			}
			if got := firewall.FailedLogins(); got != 1 {
				t.Errorf("the firewall saw %d failed logins, want 1", got)
			}

			firewall.SetPassword("changed")
			firewall.SetPrivileged(true)
			endpoint.Password = "changed"
			if _, err := newClient(t, endpoint, remote.NewLimiters(folder)).Version(t.Context()); err != nil {
				t.Errorf("with the new password: %v", err)
			}
		})
	}
}

func TestWithoutASharedRecordTheStandInLocksOut(t *testing.T) {
	t.Parallel()
	firewall := standin.Start(t, standin.Options{})
	for _, reason := range []fault.Reason{fault.AuthenticationFailed, fault.AuthenticationFailed, fault.AuthenticationFailed, fault.Unreachable} {
		_, err := newClient(t, remote.Endpoint{URL: firewall.URL, Password: "wrong", CA: firewall.CA}, freshLimiters(t)).Version(t.Context())
		program.WantFault(t, err, reason, "")
	}
	if !firewall.LockedOut() {
		t.Error("three failed logins caused no lockout")
	}
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	firewall := standin.Start(t, standin.Options{})
	client := newClient(t, remote.Endpoint{URL: firewall.URL, Password: firewall.Password, CA: firewall.CA}, freshLimiters(t))
	const text = "'); exit; // \"$x {$y} \\ ?> ]]> é \x00"
	run := func(body string) (*[]string, error) {
		program := pfsense.NewProgram[[]string, []string]("<?php function portico_main(array $input): array {" + body + "}")
		return program.Run(t.Context(), client, remote.NoSave, []string{text})
	}

	if output, err := run(`echo '<value>noise</value>'; return $input;`); err != nil || (*output)[0] != text {
		t.Errorf("the input came back as %v, %v", output, err)
	}
	_, err := run(`throw new PorticoFailure('WriteFailed', 'foreseen');`)
	program.WantFault(t, err, fault.WriteFailed, "foreseen")
	_, err = run(`return missing_function();`)
	program.WantFault(t, err, fault.BadReply, "missing_function")
	_, err = run(`exit;`)
	program.WantFault(t, err, fault.BadReply, "PHP error notice")
	firewall.EditConfigXML(func(string) string { return "<pfsense>" })
	_, err = run(`return $input;`)
	program.WantFault(t, err, fault.BadReply, "config.xml cannot be read")
}
