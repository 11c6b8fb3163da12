//go:build integration

package map_test

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
)

func (p pages) followsAWay(t *testing.T) {
	page := p.Open(t, p.example)
	tabTo(t, page, ".node", "acme.example")
	for _, way := range [][2]string{
		{"acme.example", "site"},
		{"api.acme.example", "api"},
		{"shop.acme.example", "storefront"},
		{"www.acme.example", "site"},
		{"sftp.acme.example", "sftp"},
		{"db.corp.example", "postgres"},
		{"No name", "debug"},
	} {
		page.Press("ArrowRight", "ArrowRight", "ArrowRight")
		wantFocus(t, page, way[1])
		if way[1] == "storefront" {
			page.Press("ArrowDown")
			wantFocus(t, page, "checkout")
			wantSorted(t, page, ".lit b", "203.0.113.10", "checkout", "public", "shop.acme.example", "storefront")
		}
		page.Press("ArrowLeft", "ArrowLeft", "ArrowLeft")
		wantFocus(t, page, way[0])
		page.Press("ArrowDown")
	}
	wantFocus(t, page, "git.corp.example")
}

func (p pages) keepsTheFocus(t *testing.T) {
	page := p.Open(t, p.example)
	page.Press("/", "s", "h", "o", "p", ".", "Tab", "Tab")
	wantFocus(t, page, "shop.acme.example")
	page.Press("Escape")
	wantFocus(t, page, "shop.acme.example")
	page.Press("ArrowRight", "ArrowRight", "Enter")
	wantFocus(t, page, "public")
	wantTexts(t, page, "#count", "4 of 11 ways in")
	page.Travel(-1)
	wantFocus(t, page, "public")

	page = p.OpenAt(t, p.example, "#exposure=internal")
	page.Press("Tab", "Enter", "Tab", "Enter")
	want(t, "the link after the diagram was skipped", page.Fragment(), "#exposure=internal&open=git.corp.example+Ingress/tools/git")
	wantFocus(t, page, "git.corp.example")
	page.Press("Escape")
	wantTexts(t, page, "#count", "11 ways in")
	wantFocus(t, page, "git.corp.example")

	page = p.OpenAt(t, p.tangle, "#findings=1&name=fan.example")
	tabTo(t, page, "#picks button", "Name")
	page.Press("Enter")
	wantFocus(t, page, "fan.example")
	for _, first := range []int{10, 20} { // The button goes with the last page.
		browser.Eval[bool](page, `document.querySelector("#findings li:last-child a").focus(), true`)
		page.Press("Tab", "Enter")
		want(t, "the finding with the focus", browser.Eval[int](page, `[...document.querySelectorAll("#findings li")].indexOf(document.activeElement)`), first)
	}
	page.Reload()
	wantTexts(t, page, "#findings .more")
}

func (p pages) fitsAPhone(t *testing.T) {
	page := p.Open(t, p.example)
	page.Phone()
	tabTo(t, page, ".node", "api.acme")
	for _, label := range []string{"203.0.113.10", "public", "api"} {
		page.Press("ArrowRight")
		wantFocus(t, page, label)
	}
	page.Press("Enter")
	wantFocus(t, page, "api")
	page.Press("Escape")
	wantFocus(t, page, "api")
	page.Press("ArrowLeft", "ArrowLeft", "ArrowLeft")
	wantFocus(t, page, "api.acme.example")
	tabTo(t, page, ".node", "203.0.113.10") // It is partly in sight already.
	wantFocus(t, page, "203.0.113.10")

	page.Click(".open", "shop.acme")
	wantFragment(t, page, ".details", "NoReadyEndpoints")
	wantTidy(t, page)
}
