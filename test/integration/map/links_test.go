//go:build integration

package map_test

import (
	"slices"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
)

// shown is all that tells one view from another.
func shown(page *browser.Page) []string {
	return append(page.Texts("#count, #picks button, .tile[aria-pressed=true], .node b, .open, .details, #findings li"),
		browser.Eval[string](page, `document.querySelector("#search").value`), page.Fragment())
}

func (p pages) linksEveryView(t *testing.T) {
	page := p.Open(t, p.example)
	fragments, views := []string{""}, [][]string{shown(page)}
	step := func(fragment string) {
		t.Helper()
		want(t, "the link", page.Fragment(), fragment)
		fragments, views = append(fragments, fragment), append(views, shown(page))
	}
	search(page, "acme example")
	step("#q=acme+example")
	page.Click(".tile", "public")
	step("#q=acme+example&exposure=public")
	page.Click(".node", "IngressController")
	step("#q=acme+example&exposure=public&controller=IngressController/public")
	page.Click(".open", "api.")
	step("#q=acme+example&exposure=public&controller=IngressController/public&open=api.acme.example+Ingress/shop/api")
	page.Click("#clear", "")
	step("")
	page.Click(".tile", "findings")
	step("#findings=1")
	page.Click(".node", "shop.acme")
	step("#findings=1&name=shop.acme.example")
	page.Click(".open", "shop.acme")
	step("#findings=1&name=shop.acme.example&closed=shop.acme.example+Ingress/shop/shop")
	page.Click(".node", "checkout")
	step("#findings=1&name=shop.acme.example&service=shop/checkout:8080")
	page.Click("#picks button", "shop.acme")
	step("#findings=1&service=shop/checkout:8080")

	for _, view := range slices.Backward(views[:len(views)-1]) {
		page.Travel(-1)
		want(t, "the view after Back", shown(page), view)
	}
	page.Travel(4)
	want(t, "the view after Forward", shown(page), views[4])
	for _, i := range []int{4, 9} {
		want(t, "the view at "+fragments[i], shown(p.OpenAt(t, p.example, fragments[i])), views[i])
	}
}

func (p pages) makesOneEntryOfASearch(t *testing.T) {
	page := p.Open(t, p.example)
	page.Press("/", "w", "i", "x", "Backspace", "k", "i", "Enter", ".", "c", "Escape", "g", "i", "t")
	want(t, "the history", browser.Eval[[]string](page, `navigation.entries().map((entry) => new URL(entry.url).hash)`),
		[]string{"", "#q=wiki", "#q=wiki.c", "", "#q=git"})
	page.Travel(-3)
	page.Press("x")
	page.Travel(-1)
	wantTexts(t, page, ".open", "wiki.corp.example")
}

func (p pages) takesOddLinks(t *testing.T) {
	page := p.Open(t, p.example)
	for fragment, count := range map[string]string{
		"exposure=internal": "4 of 11 ways in", "name=gone.example": "0 of 11 ways in", "q=%E0%A4%": "0 of 11 ways in",
		"exposure=constructor&name.__proto__=a&to=b&in=c&name=": "11 ways in", "show.names=-1&show.findings=x&open=&=&&names": "11 ways in",
	} {
		browser.Eval[bool](page, `new Promise((done) => (onhashchange = () => done(true), location.hash = "`+fragment+`"))`)
		want(t, fragment, page.Texts("#count"), []string{count})
	}
}
