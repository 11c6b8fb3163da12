//go:build integration

package map_test

import (
	"bytes"
	"flag"
	"fmt"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

var picture = flag.String("picture", "", "Write a picture of the example to this file; docs/map.png is that, shrunk by pngquant")

func wantTexts(t *testing.T, page *browser.Page, selector string, texts ...string) {
	t.Helper()
	want(t, selector, page.Texts(selector), append([]string{}, texts...))
}

func wantFragment(t *testing.T, page *browser.Page, selector, fragment string) {
	t.Helper()
	if texts := strings.Join(page.Texts(selector), "\n"); !strings.Contains(texts, fragment) {
		t.Errorf("%s lacks %q:\n%s", selector, fragment, texts)
	}
}

// wantTidy demands that no box covers another or leaves its band, and that the page is no wider than the window.
func wantTidy(t *testing.T, page *browser.Page) {
	t.Helper()
	want(t, "boxes out of place", browser.Eval[[]string](page, `[...document.querySelectorAll(".node")].filter((node) => {
		const [own, canvas] = [node.getBoundingClientRect(), node.parentNode.getBoundingClientRect()];
		const covers = (other) => other.left < own.right && own.left < other.right && other.top < own.bottom && own.top < other.bottom;
		return own.top < canvas.top || own.bottom > canvas.bottom ||
			[...node.parentNode.querySelectorAll(".node")].some((other) => other !== node && covers(other.getBoundingClientRect()));
	}).map((node) => node.textContent)`), []string{})
	want(t, "sideways scrolling", browser.Eval[int](page, `document.documentElement.scrollWidth - innerWidth`), 0)
}

func focused(page *browser.Page) string {
	return browser.Eval[string](page, `(document.activeElement.querySelector("b") ?? document.activeElement).textContent`)
}

func isDark(t *testing.T, page *browser.Page) bool {
	t.Helper()
	shot, err := png.Decode(bytes.NewReader(page.Screenshot()))
	harness.Must(t, err)
	return color.GrayModel.Convert(shot.At(2, 2)).(color.Gray).Y < 128
}

func TestPageOfTheExample(t *testing.T) {
	t.Chdir("../../..") // The page names its source.
	result := harness.Command(t, "", "map", "-f", "examples/map")
	result.Want(t, 2)
	chromium := browser.Start(t)

	t.Run("shows public apart from internal, and marks findings", func(t *testing.T) {
		page := chromium.Open(t, result.Stdout)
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
	})
	t.Run("searches and filters", func(t *testing.T) {
		page := chromium.Open(t, result.Stdout)
		for query, names := range map[string][]string{
			"GRAFANA": {"grafana.corp.example"}, "203.0.113.10 shop/": {"api.acme.example", "shop.acme.example"},
			"ServicePortMissing": {"wiki.corp.example"}, "30606/tcp": {"No name"}, "(.*": nil,
		} {
			page.Click("#search", "")
			page.Type(query)
			wantTexts(t, page, ".open", names...)
			wantTexts(t, page, "#count", strconv.Itoa(len(names))+" of 11 ways in")
			page.Press("Escape")
			wantTexts(t, page, "#count", "11 ways in")
		}
		page.Click(".tile", "public")
		page.Click(".tile", "findings")
		wantTexts(t, page, ".open", "db.corp.example", "shop.acme.example")
		wantTexts(t, page, "#findings .tag", "InternalAddressIsPublic", "NoReadyEndpoints")
		page.Click(".open", "db.corp")
		wantFragment(t, page, ".details", "203.0.113.54 is a public address")
		page.Click("#clear", "")
		wantTexts(t, page, "#count", "11 ways in")
	})
	t.Run("works by keyboard", func(t *testing.T) {
		page := chromium.Open(t, result.Stdout)
		page.Press("/", "s", "h", "o", "p", ".", "Tab", "Tab")
		want(t, "focus", focused(page), "shop.acme.example")
		page.Press("Escape", "/", "Tab")
		for focused(page) != "shop.acme.example" && !t.Failed() {
			before := focused(page)
			page.Press("ArrowDown")
			if focused(page) == before {
				t.Fatalf("the down arrow stops at %s", before)
			}
		}
		want(t, "the traced way", slices.Sorted(slices.Values(page.Texts(".lit b"))),
			[]string{"203.0.113.10", "checkout", "public", "shop.acme.example", "storefront"})
		page.Press("ArrowRight", "ArrowRight", "Enter")
		want(t, "focus", focused(page), "public")
		wantTexts(t, page, "#count", "4 of 11 ways in")
		page.Press("Escape")
		wantTexts(t, page, "#count", "11 ways in")
	})
	t.Run("follows the system's theme until it is told otherwise", func(t *testing.T) {
		page := chromium.Open(t, result.Stdout)
		want(t, "dark on a light system", isDark(t, page), false)
		page.Prefer("dark")
		want(t, "dark on a dark system", isDark(t, page), true)
		page.Click("#theme", "")
		want(t, "dark after the switch", isDark(t, page), false)
	})
	t.Run("fits a phone", func(t *testing.T) {
		page := chromium.Open(t, result.Stdout)
		page.Resize(360, 700)
		page.Click(".open", "shop.acme")
		wantFragment(t, page, ".details", "NoReadyEndpoints")
		wantTidy(t, page)
	})
	t.Run("opens after Windows has changed its line ends", func(t *testing.T) {
		wantTexts(t, chromium.Open(t, strings.ReplaceAll(result.Stdout, "\n", "\r\n")), "#count", "11 ways in")
	})
	t.Run("runs no script but its own", func(t *testing.T) {
		page := chromium.Open(t, strings.Replace(result.Stdout, "</main>", `</main><script>document.title = "ran"; window.ran = true</script>`, 1))
		want(t, "the added script ran", browser.Eval[bool](page, `window.ran === true`), false)
		if complaints := strings.Join(page.Complaints(), "\n"); !strings.Contains(complaints, "Content Security Policy") {
			t.Errorf("the browser did not refuse it: %s", complaints)
		}
	})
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

func TestPageGroupsFiveThousandNames(t *testing.T) {
	result := harness.Command(t, manyNames(5000, 40), "map", "-f", "-")
	result.Want(t, 0)
	page := browser.Start(t).Open(t, result.Stdout)
	wantTexts(t, page, "#count", "5,000 ways in")
	wantTidy(t, page)
	if elements := browser.Eval[int](page, `document.querySelectorAll("*").length`); elements > 3000 {
		t.Errorf("the page has %d elements", elements)
	}
	want(t, "rows", len(page.Texts(".way")), 100)
	page.Click("#names .more", "4,900 left")
	want(t, "rows", len(page.Texts(".way")), 200)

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

func TestPageKeepsTextAsText(t *testing.T) {
	const markup = `</script><img src=absent.png onerror=console.error(1)><!--<script>%s&amp;`
	quoted := strconv.Quote(markup)
	manifest := strings.NewReplacer("site.example", quoted, "/path", quoted, "Name: web", "Name: "+quoted, "{name: site,",
		"{name: "+quoted+",", "ip: ", "hostname: ").
		Replace(ingress("web/site", "site.example", quoted))
	file := filepath.Join(t.TempDir(), "<b>.yaml")
	harness.Must(t, os.WriteFile(file, []byte(manifest+ingress("web/other", `"__proto__\u202e.example"`, "10.0.0.1")+service("web/other", "", "", "")), 0o600))
	result := harness.Command(t, "", "map", "-f", file)
	result.Want(t, 2)

	page := browser.Start(t).Open(t, result.Stdout)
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
}

func TestPageShowsTheFirewall(t *testing.T) {
	result := harness.Command(t, router(onWAN)+ingress("web/site", "site.example", "10.0.0.1"), "map", "-f", "-")
	page := browser.Start(t).Open(t, result.Stdout)
	wantFragment(t, page, ".band.public .node", "via Router fw")
	wantFragment(t, page, ".details", "frontend https · 203.0.113.7:443")
}

func TestPageSaysWhatWasNotRead(t *testing.T) {
	chromium := browser.Start(t)
	result := harness.Command(t, "kind: [", "map", "-f", example, "-f", "-")
	result.Want(t, 1, "not checked", "incomplete")
	page := chromium.Open(t, result.Stdout)
	wantFragment(t, page, "#unread", "standard input")
	wantFragment(t, page, ".open", "shop.acme.example")

	result = harness.Command(t, service("web/site", "", "", ""), "map", "-f", "-")
	result.Want(t, 0)
	wantTexts(t, chromium.Open(t, result.Stdout), "#count", "No way in was found.")
}
