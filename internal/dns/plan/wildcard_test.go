package plan_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/plan"
)

func TestAWildcardIsCopiedToTheNamesThatWouldHideIt(t *testing.T) {
	b := newFixture(t, trust("edge"))
	b.ask("edge/wild", "*.apps", "10.0.0.1", "fd00::1")
	b.ask("a/text", "pay.apps", "TXT hello")
	b.ask("a/deep", "v1.api.wiki.apps", "10.0.0.2")
	b.ask("a/challenge", "_acme-challenge.blog.apps", "TXT token")
	b.want("pay.apps", "10.0.0.1", "fd00::1", "TXT hello")
	for _, empty := range []string{"wiki.apps", "api.wiki.apps", "blog.apps"} {
		b.want(empty, "10.0.0.1", "fd00::1")
	}
	b.want("apps")
	b.wantNames(4)

	writes := b.writes
	b.restart()
	if b.settle(); b.writes != writes {
		t.Fatal("a restart caused a write")
	}
	b.ask("edge/wild", "*.apps", "10.0.0.3")
	b.want("pay.apps", "10.0.0.3", "TXT hello")
	b.want("wiki.apps", "10.0.0.3")

	b.ask("b/wiki", "wiki.apps", "10.0.0.4")
	b.want("wiki.apps", "10.0.0.4")
	b.withdraw("b/wiki", true)
	b.withdraw("a/text", true)
	b.wait(delay)
	b.want("wiki.apps", "10.0.0.3")
	b.want("pay.apps")

	b.withdraw("a/deep", true)
	b.wait(delay)
	b.want("wiki.apps")
	b.withdraw("edge/wild", true)
	b.wait(delay)
	b.want("blog.apps")
	b.wantHeld(0)
}

func TestAHandMadeWildcardIsCopiedToo(t *testing.T) {
	b := newFixture(t)
	b.byHand("*", "lb.example.")
	b.byHand("nas", "10.0.0.9")
	b.ask("a/deep", "api.wiki", "10.0.0.2")
	b.ask("a/hidden", "api.v1.nas", "10.0.0.2")
	b.ask("a/text", "pay", "TXT hello")
	b.Advance(b.now)
	if first := b.Changes()[0].Name(); first != full("wiki") {
		t.Errorf("%s is written before the copy", first)
	}
	b.want("wiki", "lb.example.")
	b.want("v1.nas")
	b.wantProblems("HidesWildcard a/text")

	b.ask("a/pay", "pay", "10.0.0.2")
	b.want("pay", "10.0.0.2", "TXT hello")
	b.edit(func(rules *plan.Rules) { rules.Teardown = true })
	b.want("wiki")
}

func TestAWildcardWithoutAnAddressGetsACopyOfTheOneAbove(t *testing.T) {
	b := newFixture(t, trust("edge"))
	b.ask("edge/wild", "*.apps", "10.0.0.1")
	b.ask("a/text", "*.wiki.apps", "TXT hello")
	b.ask("a/deep", "v1.api.wiki.apps", "10.0.0.2")
	b.want("*.wiki.apps", "10.0.0.1", "TXT hello")
	b.want("api.wiki.apps", "10.0.0.1")
	b.withdraw("edge/wild", true)
	b.wait(delay)
	b.want("*.wiki.apps", "TXT hello")
	b.want("api.wiki.apps")
}

func TestACopyHasOnlyAFewOfALargeWildcardsAddresses(t *testing.T) {
	var addresses []string
	for i := range 100 {
		addresses = append(addresses, fmt.Sprintf("10.0.0.%d", 100+i))
	}
	b := newFixture(t)
	b.ask("a/wild", "*.apps", append(addresses, "fd00::1")...)
	b.ask("a/deep", "api.wiki.apps", "10.0.0.2")
	b.want("wiki.apps", append(addresses[:8], "fd00::1")...)
}

func TestAWildcardGetsOnlyWhatItsBackendServes(t *testing.T) {
	b := newFixture(t, func(rules *plan.Rules) {
		can := &rules.Capabilities
		can.NamesHideWildcards, can.NoWildcardAlias, can.OneWildcardAddress = false, true, true
	})
	b.ask("a/lb", "lb", "10.0.0.1")
	b.ask("a/www", "www", "lb")
	b.ask("a/wild", "*.apps", "lb")
	b.want("www", "lb")
	b.want("*.apps", "10.0.0.1")
	b.wantProblems()
	b.ask("a/lb", "lb", "10.0.0.2", "10.0.0.3")
	b.want("*.apps", "10.0.0.2")
	b.wantProblems("Unsupported a/wild")
}
