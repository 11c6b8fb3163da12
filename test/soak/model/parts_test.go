package model_test

import (
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

func want(t *testing.T, step string, got *model.Violation, rule model.Rule) {
	t.Helper()
	if ruleOf(got) != rule {
		t.Errorf("%s: got %v, want the rule %q", step, got, rule)
	}
}

func TestTexts(t *testing.T) {
	var z model.Zone
	claim := &model.Claim{Host: "app"}
	z.Ask(claim, "old")
	z.Ask(claim, "new")
	text := func(value string) []model.Record { return []model.Record{{Host: "app", Type: "TXT", Text: value}} }
	want(t, "a new value", z.JudgeEveryType(model.Diff(text("old"), text("new"))), "")
	want(t, "a value that nobody asked for", z.JudgeEveryType(model.Diff(text("old"), text("other"))), model.OnlyAsked)
	want(t, "a removal while it stands", z.JudgeEveryType(model.Diff(text("new"), nil)), model.ClaimedNames)
	claim.Withdrawn = true
	want(t, "a removal after it went", z.JudgeEveryType(model.Diff(text("new"), nil)), "")
}

func TestReservedHosts(t *testing.T) {
	for claimed, rule := range map[[2]string]model.Rule{{"shop", "a.pay"}: "", {"blog", "a.pay"}: model.ReservedHosts, {"blog", "repay"}: ""} {
		s := script{Zone: model.Zone{Reserved: map[string]string{"pay": "shop"}}}
		if s.add(s.address(claimed[0], claimed[1])); s.broken != rule {
			t.Errorf("%s: got %q, want %q", claimed, s.broken, rule)
		}
	}
}

func TestProcesses(t *testing.T) {
	var p model.Process
	now, claim := time.Unix(100, 0), &model.Claim{Host: "app"}
	removal := model.Diff([]model.Record{{Host: "app", Address: "10.0.0.1"}}, nil)
	want(t, "before any renewal", p.Send(now).JudgeLease("x"), model.Leases)
	p.Renew(now)
	early := p.Send(now.Add(7 * time.Second))
	want(t, "in time", early.JudgeLease("x"), "")
	want(t, "too late", p.Send(now.Add(8*time.Second)).JudgeLease("x"), model.Leases)
	p.Wake(3*time.Second, []*model.Claim{claim})
	want(t, "sent before the pause", early.JudgePause(removal), "")
	want(t, "sent after it", p.Send(now).JudgePause(removal), model.Pauses)
}

func TestPolicies(t *testing.T) {
	var p model.Policy
	p.Allow("10.0.1.0/24")
	p.Allow("10.0.2.0/24")
	want(t, "the first network, late", p.Judge("x", "cidr(10.0.1.0/24)"), "")
	want(t, "the second", p.Judge("x", "cidr(10.0.2.0/24)"), "")
	want(t, "the first again", p.Judge("x", "cidr(10.0.1.0/24)"), model.PolicyStays)
	want(t, "a deletion while it stands", p.Judge("x", ""), model.PolicyStays)
	p.Withdrawn = true
	want(t, "a deletion after it went", p.Judge("x", ""), "")
}

func TestCorefiles(t *testing.T) {
	var c model.Corefile
	c.ForeignEdit("theirs")
	c.Ask("ours")
	want(t, "before the canary", c.Judge("theirs ours"), model.Canaries)
	c.Try("theirs ours")
	want(t, "after it", c.Judge("theirs ours"), "")
	want(t, "without another's part", c.Judge("ours"), model.CorefileLines)
}

func TestReservations(t *testing.T) {
	claims := model.Claims{"1": {Namespace: "shop"}, "2": {Namespace: "blog"}}
	for added, refused := range map[model.Record]bool{
		{Host: "a.pay.example", Address: "1"}: false, {Host: "a.pay.example", Address: "2"}: true, {Host: "repay.example", Address: "2"}: false,
	} {
		if got := (model.Reservations{"pay.example": "shop"}).Judge(model.Diff(nil, []model.Record{added}), claims); (got != nil) != refused {
			t.Errorf("%v gave %v", added, got)
		}
	}
}
