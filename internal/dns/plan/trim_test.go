package plan_test

import (
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const (
	mail     = "DNSEndpoint/a/mail"
	exchange = "MX 10 mail.example"
)

// withMail returns a target whose only name has an address from one object and an MX record from another.
func withMail(t *testing.T, edits ...func(*plan.Rules)) *fixture {
	b := newFixture(t, edits...)
	b.ask("a/site", "@", "10.0.0.1")
	b.ask(mail, "@", exchange)
	b.want("@", "10.0.0.1", exchange)
	return b
}

func TestAUseThatWasSeenToGoWaitsOutTheDelay(t *testing.T) {
	b := withMail(t)
	b.withdraw(mail, true)
	b.ask("a/site", "@", "10.0.0.2")
	b.wait(delay - time.Second)
	b.want("@", "10.0.0.2", exchange)
	b.wantProblems()
	b.wait(time.Second)
	b.want("@", "10.0.0.2")
}

func TestAUseThatIsFoundMissingIsHeld(t *testing.T) {
	b := withMail(t)
	b.withdraw("a/site", false)
	b.ask(mail, "@", "MX 20 mail.example") // That this edit was seen says nothing about the address.
	b.wait(time.Hour)
	b.restart()
	b.wait(time.Hour)
	b.wantHeld(1)
	b.want("@", "10.0.0.1", "MX 20 mail.example")
	b.approve(b.Summary().HeldRemovals.ID)
	b.want("@", "MX 20 mail.example")
}

func TestAUseWhoseCRDIsGoneIsHeldWhateverTheLimit(t *testing.T) {
	b := withMail(t, func(rules *plan.Rules) { rules.Limits.Deletion = new(int32(100)) })
	b.SetGaps(plan.Gaps{Doubtful: []object.Kind{object.DNSEndpoint}}, b.now)
	b.withdraw(mail, false)
	b.ask("a/site", "@", "10.0.0.2")
	b.wait(time.Hour)
	b.wantHeld(1)
	b.want("@", "10.0.0.2", exchange)
}

func TestUpsertOnlyKeepsAUse(t *testing.T) {
	b := withMail(t, func(rules *plan.Rules) { rules.UpsertOnly = true })
	b.withdraw(mail, true)
	b.ask("a/site", "@", "2001:db8::1")
	b.wait(time.Hour)
	b.want("@", "2001:db8::1", exchange)
}

func TestAnAliasWaitsForWhatCannotStandBesideIt(t *testing.T) {
	b := withMail(t)
	b.withdraw(mail, true)
	b.ask("a/site", "@", "elsewhere.example.")
	b.want("@", "10.0.0.1", exchange)
	b.wait(delay)
	b.want("@", "elsewhere.example.")
}

func TestAPartlyReadObjectKeepsItsNames(t *testing.T) {
	b := withMail(t)
	b.withdraw("a/site", true)
	b.wait(delay)
	b.SetClaims(ref(mail), claim.Result{PartlyRead: true}, true, b.now)
	b.wait(time.Hour)
	b.wantHeld(0)
	b.want("@", exchange)

	b.withdraw(mail, true)
	b.wait(time.Hour)
	b.wantHeld(1) // The name's own claim was not seen to go.
}
