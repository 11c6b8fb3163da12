//go:build integration

package map_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
)

func (p pages) opensEveryGroup(t *testing.T) {
	page := p.OpenAt(t, p.tangle, "#name=fan.example")
	tabTo(t, page, ".node.group", "part-3")
	page.Press("Enter")
	wantTexts(t, page, "[data-step=service] b", "part-3", "part-4")
	want(t, "the link", page.Fragment(), "#name=fan.example&service=fan/part-3:80&to=fan/part-4:80&in=internal")
	wantFocus(t, page, "part-3")
	page.Press("Escape")
	wantFocus(t, page, "part-3 … part-4")
	wantTexts(t, p.OpenAt(t, p.tangle, "#service=fan/part-9:80&to=fan/part-11:80&in=internal"), "[data-step=service] b", "part-9", "part-10", "part-11")

	// A group in any column leads to boxes in the end. These have one Service with 15 ports, and 14 Services on one address.
	for _, fragment := range []string{"#name=ports.example", "#q=games"} {
		want(t, "groups that do not open", browser.Eval[[]string](p.OpenAt(t, p.tangle, fragment), `{
			const ids = (selector) => [...document.querySelectorAll(selector)].map((node) => node.dataset.id);
			const escape = () => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape", bubbles: true}));
			const stuck = (step, depth) => ids(".group[data-step=" + step + "]").slice(0, 1).flatMap((id) => {
				[...document.querySelectorAll(".group")].find((node) => node.dataset.id === id).click();
				const below = ids(".group").includes(id) || ids(".node").length === 0 || depth > 3 ? [id] : stuck(step, depth + 1);
				escape();
				return below;
			});
			ids(".group").length ? ["name", "address", "controller", "service"].flatMap((step) => stuck(step, 0)) : ["there is no group"];
		}`), []string{})
	}
}

// manyNames spreads names over teams, which have a namespace and a domain each. Every second team is public.
func manyNames(names, teams int) string {
	var manifests strings.Builder
	for i := range names {
		team := i % teams
		manifests.WriteString(ingress(fmt.Sprintf("team-%d/app-%d", team, i), fmt.Sprintf("app-%d.team-%d.example", i, team),
			[]string{"203.0.113.10", "10.0.8.10"}[team%2]))
	}
	return manifests.String()
}

func (p pages) groupsFiveThousandNames(t *testing.T) {
	page := p.Open(t, documentOf(t, manyNames(5000, 40)+service("edge/lan", "", "type: LoadBalancer", "10.0.8.10"), "-f", "-"))
	wantTexts(t, page, "#count", "5,000 ways in")
	wantTidy(t, page)
	if elements := browser.Eval[int](page, `document.querySelectorAll("*").length`); elements > 3000 {
		t.Errorf("the page has %d elements", elements)
	}
	want(t, "rows", len(page.Texts(".way")), 100)
	page.Click("#names .more", "4,900 left")
	wantFocus(t, page, page.Texts(".open")[100])
	want(t, "rows", len(page.Texts(".way")), 200)
	want(t, "the link", page.Fragment(), "#show.names=200")

	for _, count := range []string{"250", "125", "11"} {
		page.Click(".node.group", "names")
		wantTexts(t, page, "#count", count+" of 5,000 ways in")
		wantTidy(t, page)
	}
	wantTexts(t, page, ".node.group")

	page.Click("#clear", "")
	page.Type("app-4999.")
	wantTexts(t, page, ".open", "app-4999.team-39.example")
	wantFragment(t, page, ".band.internal", "app-4999.team-39.example")
}
