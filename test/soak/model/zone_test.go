package model_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/soak/model"
)

// script plays a history, and keeps the first rule that it breaks.
type script struct {
	model.Zone

	stored       []model.Record
	values       int
	installation string
	broken       model.Rule
}

// ask returns the record that a claim asks for.
func (s *script) ask(claim *model.Claim) model.Record {
	s.values++
	r := model.Record{Host: claim.Host, Address: fmt.Sprint("10.0.0.", s.values)}
	s.Ask(claim, r.Address)
	return r
}

func (s *script) address(namespace, host string) model.Record {
	return s.ask(&model.Claim{Namespace: namespace, Object: host, Host: host})
}

func (s *script) text(namespace, host, text string) model.Record {
	s.Ask(&model.Claim{Namespace: namespace, Host: host}, text)
	return model.Record{Host: host, Text: text}
}

func (s *script) store(after []model.Record) {
	write := model.Diff(s.stored, after)
	write.Installation = s.installation
	s.stored, s.broken = after, cmp.Or(s.broken, ruleOf(s.Judge(write)))
}

func (s *script) add(records ...model.Record) { s.store(slices.Concat(s.stored, records)) }

func (s *script) publish(claim *model.Claim) *model.Claim {
	s.add(s.ask(claim))
	return claim
}

// remove takes a host's records away, and adds others in the same write.
func (s *script) remove(host string, others ...model.Record) {
	s.store(append(slices.DeleteFunc(slices.Clone(s.stored), func(r model.Record) bool { return r.Host == host }), others...))
}

func either[T any](wrong bool, bad, good T) T {
	if wrong {
		return bad
	}
	return good
}

// prune removes names one at a time, out of 28.
func (s *script) prune(count int, object func(host string) string) {
	var claims []*model.Claim
	for i := range 28 {
		host := fmt.Sprint(i, ".zone")
		claims = append(claims, s.publish(&model.Claim{Object: object(host), Host: host}))
	}
	for _, claim := range claims[:count] {
		claim.Withdrawn = true
		s.remove(claim.Host)
	}
}

func oneEach(host string) string { return host }

// Each history is played twice: as it should go, and with the one step that is wrong.
var histories = map[string]struct {
	rule model.Rule
	play func(s *script, wrong bool)
}{
	"more than a quarter go": {model.Bursts, func(s *script, wrong bool) { s.prune(either(wrong, 8, 7), oneEach) }},
	"they are not one application": {model.Bursts, func(s *script, wrong bool) {
		s.prune(20, either(wrong, oneEach, func(string) string { return "app" }))
	}},
	"another name was approved": {model.Bursts, func(s *script, wrong bool) {
		s.Approve(either(wrong, "20.zone", "7.zone"))
		s.prune(8, oneEach)
	}},
	"a takeover is not approved": {model.Rivals, func(s *script, wrong bool) {
		holder := s.publish(&model.Claim{Namespace: "a", Host: "shop.zone"})
		rival := s.address("b", "shop.zone")
		holder.Withdrawn = true
		s.Approve(either(wrong, "", "shop.zone"))
		s.remove("shop.zone", rival)
	}},
	"the rival came before the holder went": {model.Rivals, func(s *script, wrong bool) {
		holder := s.publish(&model.Claim{Namespace: "a", Host: "shop.zone"})
		holder.Withdrawn = !wrong
		s.remove("shop.zone", s.address("b", "shop.zone"))
	}},
	"a stale record goes early": {model.StaleNames, func(s *script, wrong bool) {
		s.LoseAddress(s.publish(&model.Claim{Host: "app.zone"}))
		either(wrong, func() {}, s.Expire)()
		s.remove("app.zone")
	}},
	"a stale record stays": {model.StaleNames, func(s *script, wrong bool) {
		s.LoseAddress(s.publish(&model.Claim{Host: "app.zone"}))
		s.Expire()
		s.broken = ruleOf(s.JudgeExpiry(either(wrong, s.stored, nil)))
	}},
	"the twin removes it": {model.Twins, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone", Installation: "east"}).Withdrawn = true
		s.installation = either(wrong, "west", "east")
		s.remove("app.zone")
	}},
	"a challenge for another's host": {model.UnderscoreNames, func(s *script, wrong bool) {
		s.add(s.address("a", "shop.zone"))
		s.add(s.text(either(wrong, "b", "a"), "key._domainkey.shop.zone", "proof"))
	}},
	"an MX without the address": {model.Apex, func(s *script, wrong bool) {
		s.add(s.address("a", "zone"))
		s.add(s.text(either(wrong, "b", "a"), "zone", "10 mail"))
	}},
	"a policy without trust": {model.Apex, func(s *script, wrong bool) { s.add(s.text(either(wrong, "b", "trusted"), "_dmarc.zone", "p=none")) }},
	"other targets under a wildcard": {model.UnderWildcards, func(s *script, wrong bool) {
		wildcard := s.address("a", "*.apps.zone")
		s.add(wildcard)
		s.add(either(wrong, s.address("b", "x.apps.zone"), model.Record{Host: "x.apps.zone", Address: wildcard.Address}))
	}},
	"the wildcard is not a trusted one": {model.UnderWildcards, func(s *script, wrong bool) {
		s.add(s.address(either(wrong, "a", "trusted"), "*.apps.zone"))
		s.add(s.address("b", "x.apps.zone"))
	}},
	"an empty name has no copy": {model.WildcardAnswers, func(s *script, wrong bool) {
		wildcard := s.address("a", "*.apps.zone")
		s.add(wildcard, s.address("a", "api.wiki.apps.zone"), model.Record{Host: either(wrong, "other", "wiki") + ".apps.zone", Address: wildcard.Address})
	}},
	"a TXT record hides a wildcard": {model.WildcardAnswers, func(s *script, wrong bool) {
		s.add(s.address("a", "*.apps.zone"), s.text("a", either(wrong, "x", "_x")+".apps.zone", "note"))
	}},
	"a tenant is the name server": {model.NameServer, func(s *script, wrong bool) {
		s.Builtin = true
		s.add(s.address(either(wrong, "b", "trusted"), "ns.zone"))
	}},
	"a marked name is taken": {model.ExternalMarks, func(s *script, wrong bool) {
		s.ForeignEdit(model.Diff(nil, []model.Record{{Host: "a-old.zone", Text: "heritage=external-dns,external-dns/owner=other"}}))
		s.add(s.address("a", either(wrong, "old.zone", "new.zone")))
	}},
	"an Ingress where Gateways are picked": {model.ImpliedKinds, func(s *script, wrong bool) {
		s.PicksGateways = true
		s.publish(&model.Claim{Host: "app.zone", Kind: either(wrong, "Ingress", "HTTPRoute")})
	}},
	"a Service where classes are picked": {model.ImpliedKinds, func(s *script, wrong bool) {
		s.PicksClasses = true
		s.publish(&model.Claim{Host: "app.zone", Kind: either(wrong, "Service", "Ingress")})
	}},
	"a cluster IP": {model.ClusterIPs, func(s *script, wrong bool) {
		key := either(wrong, "external-dns.alpha.kubernetes.io/hostname", "portico.dev/hostname")
		s.publish(&model.Claim{Host: "db.zone", ClusterIP: true, Annotations: map[string]string{key: "db.zone"}})
	}},
	"not the target": {model.TargetAnnotations, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone", Annotations: map[string]string{"portico.dev/target": either(wrong, "10.0.0.9", "10.0.0.1")}})
	}},
	"the family that is replaced": {model.TargetAnnotations, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone", Annotations: map[string]string{"portico.dev/target-" + either(wrong, "ipv4", "ipv6"): "other"}})
	}},
	"a name that came back during a pause": {model.Pauses, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone"}).Withdrawn = true
		s.address("", either(wrong, "app.zone", "other.zone"))
		s.Wake()
		s.remove("app.zone")
	}},
	"a claim from after the Lease": {model.Leases, func(s *script, wrong bool) {
		early := s.address("a", "early.zone")
		s.Depose()
		s.add(either(wrong, s.address("a", "late.zone"), early))
	}},
	"a name of the unfinished file": {model.UnfinishedFiles, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone", File: "apps"})
		s.SetUnfinished(either(wrong, "apps", "other"))
		s.remove("app.zone", s.address("", "app.zone"))
	}},
	"a saved row is served": {model.PendingEdits, func(s *script, wrong bool) {
		s.SetPending(either(wrong, "nas.zone", "other.zone"))
		s.add(s.address("a", "nas.zone"))
	}},
	"too many records": {model.Oversized, func(s *script, wrong bool) {
		s.publish(&model.Claim{Host: "app.zone", Records: either(wrong, 100_001, 100_000)})
	}},
	"too many bytes": {model.Shares, func(s *script, wrong bool) {
		s.Builtin = true
		s.add(s.text("a", "x.zone", strings.Repeat("a", 400_000)), s.text(either(wrong, "a", "b"), "x.zone", strings.Repeat("b", 200_001)))
	}},
	"a third refusal": {model.NoLockout, func(s *script, wrong bool) { s.broken = ruleOf(model.JudgeLogins(either(wrong, 3, 2))) }},
	"the start of a token": {model.NoCredential, func(s *script, wrong bool) {
		token := strings.Repeat("token", 6)
		s.broken = ruleOf(model.Credentials{token}.Judge("the log", "https://host/"+either(wrong, token[:22], "...")))
	}},
}

func TestHistories(t *testing.T) {
	for name, history := range histories {
		for wrong, want := range map[bool]model.Rule{false: "", true: history.rule} {
			s := script{Zone: model.Zone{Apex: "zone", Trusted: []string{"trusted"}}}
			if history.play(&s, wrong); s.broken != want {
				t.Errorf("%s (%t): got %q, want %q", name, wrong, s.broken, want)
			}
		}
	}
}
