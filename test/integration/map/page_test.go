//go:build integration

package map_test

import (
	"bytes"
	"flag"
	"image/color"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

var picture = flag.String("picture", "", "Write a picture of the example to this file; docs/map.png is that, shrunk by pngquant")

func (p pages) showsTheExample(t *testing.T) {
	page := p.Open(t, strings.ReplaceAll(p.example, example, "examples/map"))
	wantTexts(t, page, ".tile", "6 public", "1 unknown", "4 internal", "3 findings")
	wantFragment(t, page, ".band.public .node", "db.corp.example")
	wantFragment(t, page, ".band.public .node", "only from 198.51.100.0/24")
	wantFragment(t, page, ".band.internal .node", "wiki.corp.example")
	wantTexts(t, page, ".node.error b", "203.0.113.54", "checkout", "wiki")
	wantTexts(t, page, ".node .tag", "InternalAddressIsPublic", "NoReadyEndpoints", "ServicePortMissing")
	wantTexts(t, page, ".band.unknown .node b", "No name", "Every node", "Direct", "debug")
	wantFragment(t, page, "#findings .fix", "Recreate the Service")
	wantTexts(t, page, "#unread")
	wantTexts(t, page, ".node.group")
	want(t, "labels cut short", browser.Eval[int](page, `[...document.querySelectorAll(".node b")].filter((b) => b.scrollWidth > b.clientWidth).length`), 0)
	wantTidy(t, page)
	if *picture != "" {
		page.Resize(1200, browser.Eval[int](page, `Math.round(document.querySelector("#diagram").getBoundingClientRect().bottom) + 20`))
		harness.Must(t, os.WriteFile(*picture, page.Screenshot(), 0o644))
	}
}

func (p pages) filters(t *testing.T) {
	page := p.Open(t, p.example)
	page.Click(".tile", "public")
	page.Click(".tile", "findings")
	wantTexts(t, page, ".open", "db.corp.example", "shop.acme.example")
	wantTexts(t, page, "#findings .tag", "InternalAddressIsPublic", "NoReadyEndpoints")
	page.Click(".open", "db.corp")
	wantFragment(t, page, ".details", "203.0.113.54 is a public address")
	page.Click("#clear", "")
	wantTexts(t, page, "#count", "11 ways in")
}

func (p pages) searches(t *testing.T) {
	const shop, books = "shop.acme.example", "xn--bcher-kva.example"
	for document, queries := range map[string]map[string][]string{
		p.example: {
			"GRAFANA": {"grafana.corp.example"}, "203.0.113.10 shop/": {"api.acme.example", shop}, "ServicePortMissing": {"wiki.corp.example"},
			"https://me@Shop.acme.example:443/checkout?a=b#c": {shop}, "shop.acme.example/cart": {shop}, "https://acme.example": {"acme.example"},
			"shop.acme.example.": {shop}, "http://shop.acme.example./": {shop}, "shop.acme.example:8443": {shop},
			"postgres://db.corp.example:5432/orders": {"db.corp.example"}, "203.0.113.22:22": {"sftp.acme.example"},
			":1883": {"mqtt.corp.example"}, "port 5432": {"db.corp.example"}, "30606/tcp": {"No name"},
			"(.*": nil, "http://": nil, "https://nowhere.example": nil,
		},
		p.tangle: {
			"gilt-edge": {books}, "https://bücher.example": {books}, "https://[2001:db8::1]:443/": {books}, "203.0.113.2:7003": {"No name"},
			"new.apps.example": {"*.apps.example"}, "https://a.b.apps.example./": {"*.apps.example"}, "nowhere.example": {"Any name"}, "10.9.9.9": nil,
		},
	} {
		page := p.Open(t, document)
		for query, names := range queries {
			search(page, query)
			want(t, query, page.Texts(".open"), append([]string{}, names...))
		}
	}
}

func (p pages) marksWiderWays(t *testing.T) {
	page := p.OpenAt(t, p.tangle, "#exposure=internal&q=wiki")
	wantSorted(t, page, ".node:has(.wider) b", "outside", "wiki.example")
	wantTexts(t, page, ".way:has([data-label=Exposure] .wider) .open", "wiki.example")
	wantTexts(t, page, ".way:has([data-label=Services] .wider) .open", "admin.example")
	page.Click(".open", "admin.example")
	wantTexts(t, page, ".details dd a", "wiki.example · Ingress/wiki/outside · public")
	page.Click(".way a", "also public")
	wantTexts(t, page, "[data-label=Exposure] > .tag", "Public", "Internal")
	wantTexts(t, page, ".band.public .wider")
}

func (p pages) linksFindings(t *testing.T) {
	page := p.OpenAt(t, p.example, "#findings=1")
	wantSorted(t, page, "#findings a", "db.corp.example", "shop.acme.example", "wiki.corp.example")
	browser.Eval[bool](page, `document.querySelector("#findings a").focus(), true`)
	tabTo(t, page, "#findings a", "wiki")
	target := browser.Eval[string](page, `document.activeElement.hash`)
	page.Press("Enter")
	want(t, "the links", []string{target, page.Fragment()}, []string{"#name=wiki.corp.example", "#name=wiki.corp.example"})
	wantFocus(t, page, "wiki.corp.example")
	wantFragment(t, page, ".details", "ServicePortMissing")
}

func isDark(t *testing.T, page *browser.Page) bool {
	t.Helper()
	shot, err := png.Decode(bytes.NewReader(page.Screenshot()))
	harness.Must(t, err)
	return color.GrayModel.Convert(shot.At(2, 2)).(color.Gray).Y < 128
}

func (p pages) remembersTheTheme(t *testing.T) {
	page := p.Open(t, p.example)
	page.Resize(300, 200) // Pictures take time.
	want(t, "dark on a light system", isDark(t, page), false)
	page.Prefer("dark")
	want(t, "dark on a dark system", isDark(t, page), true)
	page.Click("#theme", "")
	want(t, "dark after the switch", isDark(t, page), false)
	page.Reload()
	want(t, "dark after a reload", isDark(t, page), false)
	wantTexts(t, page, "#theme", "Dark theme")
}

func (p pages) printsEverything(t *testing.T) {
	page := p.OpenAt(t, documentOf(t, manyNames(105, 1)+service("team-0/other", "", "", ""), "-f", "-"), "#q=app")
	const counts = `[".way", "#findings li", ".more:not([hidden])"].map((selector) => document.querySelectorAll(selector).length)`
	browser.Eval[bool](page, `addEventListener("beforeprint", () => (window.printed = `+counts+`)),
		window.over = new Promise((done) => addEventListener("afterprint", () => done(true))), true`)
	page.Print()
	browser.Eval[bool](page, `window.over`)
	want(t, "rows, findings and buttons on paper", browser.Eval[[]int](page, `window.printed`), []int{105, 105, 0})
	want(t, "and on the screen afterwards", browser.Eval[[]int](page, counts), []int{100, 10, 2})
	want(t, "what paper has for the search field", browser.Eval[string](page, `document.querySelector("#filters").textContent`), "Only: “app”")
}

func (p pages) runsOnlyItsOwnScript(t *testing.T) {
	onWindows := strings.ReplaceAll(p.example, "\n", "\r\n")
	page := p.Open(t, strings.Replace(onWindows, "</main>", `</main><script>window.ran = true</script>`, 1))
	wantTexts(t, page, "#count", "11 ways in")
	want(t, "the added script ran", browser.Eval[bool](page, `window.ran === true`), false)
	if complaints := strings.Join(page.Complaints(), "\n"); !strings.Contains(complaints, "Content Security Policy") {
		t.Errorf("the browser did not refuse it: %s", complaints)
	}
}

func (p pages) keepsTextAsText(t *testing.T) {
	const markup = `</script><img src=absent.png onerror=console.error(1)><!--<script>%s&amp;`
	quoted := strconv.Quote(markup)
	manifest := strings.NewReplacer("site.example", quoted, "/path", quoted, "Name: web", "Name: "+quoted, "{name: site,",
		"{name: "+quoted+",", "ip: ", "hostname: ").
		Replace(ingress("web/site", "site.example", quoted))
	file := filepath.Join(t.TempDir(), "<b>.yaml")
	harness.Must(t, os.WriteFile(file, []byte(manifest+ingress("web/other", `"__proto__\u202e.example"`, "10.0.0.1")+service("web/other", "", "", "")), 0o600))
	result := harness.Command(t, "", "map", "-f", file)
	result.Want(t, 2)

	page := p.Open(t, result.Stdout)
	wantFragment(t, page, "#source", "<b>.yaml")
	wantFragment(t, page, ".open", `__proto__\u{202e}.example`)
	page.Click(".node", "onerror")
	for _, place := range []string{
		".node b", "#picks", ".open", "td[data-label=Addresses]", "td[data-label=Controller]", "td[data-label=Services]", ".details dd", "#findings p",
	} {
		wantFragment(t, page, place, markup)
	}
	want(t, "images and scripts", browser.Eval[int](page, `document.querySelectorAll("img, script").length`), 2)
	wantTidy(t, page)

	// The link now holds that text too.
	page = p.OpenAt(t, result.Stdout, page.Fragment())
	wantFragment(t, page, "#picks", markup)
	wantTexts(t, page, "#count", "1 of 2 ways in")

	escaped := url.QueryEscape(markup + "\u202e")
	page = p.OpenAt(t, result.Stdout, "#q="+escaped+"&service="+escaped+"&name.domain="+escaped+"&open="+escaped+"&exposure="+escaped)
	wantTexts(t, page, "#picks button", "Service: "+markup+`\u{202e}`, "Names: "+markup+`\u{202e}`)
	want(t, "the search", browser.Eval[string](page, `document.querySelector("#search").value`), markup+"\u202e")
	want(t, "images and scripts", browser.Eval[int](page, `document.querySelectorAll("img, script").length`), 2)
	wantTidy(t, page)
}

func (p pages) showsTheFirewall(t *testing.T) {
	result := harness.Command(t, router(onWAN)+ingress("web/site", "site.example", "10.0.0.1"), "map", "-f", "-")
	page := p.Open(t, result.Stdout)
	wantFragment(t, page, ".band.public .node", "via Router fw")
	wantFragment(t, page, ".details", "frontend https · 203.0.113.7:443")
}

func (p pages) doubtsAGuard(t *testing.T) {
	guarded := ingress("web/site", "site.example", "10.0.0.1", "nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8")
	wantFragment(t, p.Open(t, documentOf(t, guarded, "-f", "-")), ".details dd", "allow-list 10.0.0.0/8 (not known to be enforced")
}

func (p pages) marksInferredNames(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {namespace: tools, name: notes}\n" +
		"spec: {chart: {spec: {chart: notes, sourceRef: {kind: HelmRepository, name: charts}}}, values: {ingress: {enabled: true, hosts: [notes.example]}}}\n"
	page := p.Open(t, documentOf(t, release, "-f", "-"))
	wantFragment(t, page, ".band.unknown .node", "notes.exampleinferred from HelmRelease")
	wantFragment(t, page, ".way", "inferred from HelmRelease")
	wantFragment(t, page, "#unread code", "helm template")
}

func (p pages) saysWhatWasNotRead(t *testing.T) {
	result := harness.Command(t, "kind: [", "map", "-f", example, "-f", "-", "--ignore", "ManifestBroken")
	result.Want(t, 1, "not checked", "incomplete")
	page := p.Open(t, result.Stdout)
	wantFragment(t, page, "#unread", "a broken manifest")
	wantFragment(t, page, ".open", "shop.acme.example")

	result = harness.Command(t, service("web/site", "", "", ""), "map", "-f", "-")
	result.Want(t, 0)
	wantTexts(t, p.Open(t, result.Stdout), "#count", "No way in was found.")
}
