//go:build integration

package map_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/browser"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// pages is one browser, and the documents that its tests share.
type pages struct {
	*browser.Browser

	// example is examples/map. tangle is what that is too tidy for.
	example, tangle string
}

func TestPage(t *testing.T) {
	t.Parallel()
	p := pages{Browser: browser.Start(t), example: documentOf(t, "", "-f", example), tangle: documentOf(t, tangle(), "-f", "-")}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"Example", p.showsTheExample},
		{"Filters", p.filters},
		{"Search", p.searches},
		{"WiderWays", p.marksWiderWays},
		{"Findings", p.linksFindings},
		{"Theme", p.remembersTheTheme},
		{"Print", p.printsEverything},
		{"Firewall", p.showsTheFirewall},
		{"Guard", p.doubtsAGuard},
		{"Inferred", p.marksInferredNames},
		{"Unread", p.saysWhatWasNotRead},
		{"Policy", p.runsOnlyItsOwnScript},
		{"Text", p.keepsTextAsText},
		{"Links", p.linksEveryView},
		{"Typing", p.makesOneEntryOfASearch},
		{"OddLinks", p.takesOddLinks},
		{"Arrows", p.followsAWay},
		{"Focus", p.keepsTheFocus},
		{"Phone", p.fitsAPhone},
		{"Groups", p.opensEveryGroup},
		{"FiveThousandNames", p.groupsFiveThousandNames},
	} {
		t.Run(test.name, test.run)
	}
}

func documentOf(t *testing.T, manifests string, args ...string) string {
	t.Helper()
	result := harness.Command(t, manifests, append([]string{"map"}, args...)...)
	if result.Stdout == "" {
		t.Fatal(result.Stderr)
	}
	return result.Stdout
}

// fanOut is one Ingress with a path for each of 15 backends, whose format takes a number.
func fanOut(name, backend string) string {
	var paths []string
	for i := 1; i <= 15; i++ {
		paths = append(paths, fmt.Sprintf("{path: /%d, pathType: Prefix, backend: {service: "+backend+"}}", i, i))
	}
	return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {namespace: %s, name: %[1]s}\n"+
		"spec: {ingressClassName: web, rules: [{host: %[1]s.example, http: {paths: [%s]}}]}\n", name, strings.Join(paths, ", ")) + status("10.0.0.1")
}

func tangle() string {
	named := func(manifest, from, to string) string { return strings.Replace(manifest, from, to, 1) }
	manifests := service("edge/lan", "", "type: LoadBalancer", "10.0.0.1") +
		ingress("wiki/outside", "wiki.example", "203.0.113.1") + service("wiki/outside", "", "", "") +
		ingress("wiki/inside", "wiki.example", "10.0.0.1") + service("wiki/inside", "", "", "") +
		named(ingress("wiki/admin", "admin.example", "10.0.0.1"), "{service: {name: admin", "{service: {name: outside") +
		ingress("apps/all", `"*.apps.example"`, "203.0.113.1") + service("apps/all", "", "", "") +
		ingress("apps/rest", `""`, "10.0.0.1") + service("apps/rest", "", "", "") +
		named(ingress("shop/books", "xn--bcher-kva.example", `"2001:db8::1"`), "  rules:",
			"  tls: [{hosts: [xn--bcher-kva.example], secretName: gilt-edge}]\n  rules:") +
		service("shop/books", "", "", "") +
		fanOut("fan", "{name: part-%d, port: {number: 80}}") + fanOut("ports", "{name: one, port: {number: 80%02d}}") + service("ports/one", "", "", "") +
		service("fan/part-1", "", "", "")
	for i := range 14 {
		manifests += named(service(fmt.Sprintf("games/game-%d", i), "", "type: LoadBalancer", "203.0.113.2"), "port: 80", fmt.Sprintf("port: %d", 7000+i))
	}
	return manifests
}

func wantTexts(t *testing.T, page *browser.Page, selector string, texts ...string) {
	t.Helper()
	want(t, selector, page.Texts(selector), append([]string{}, texts...))
}

func wantSorted(t *testing.T, page *browser.Page, selector string, texts ...string) {
	t.Helper()
	want(t, selector, slices.Sorted(slices.Values(page.Texts(selector))), texts)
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
	want(t, "sideways scrolling", browser.Eval[int](page, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)
}

// wantFocus demands that the focus is on something with that label, and that all of it is in sight.
func wantFocus(t *testing.T, page *browser.Page, label string) {
	t.Helper()
	want(t, "the focus", browser.Eval[string](page, `{
		const focused = document.activeElement, own = focused.getBoundingClientRect();
		const band = focused.closest(".band")?.getBoundingClientRect() ?? {left: 0, right: innerWidth};
		const inSight = own.left >= band.left && own.right <= band.right && own.top >= -1 && own.bottom <= innerHeight + 1;
		focused === document.body ? "lost" : ((focused.querySelector("b, .tag") ?? focused).textContent || focused.id) + (inSight ? "" : ", out of sight");
	}`), label)
}

// tabTo presses Tab until the focus is on an element that matches a selector and begins with a text.
func tabTo(t *testing.T, page *browser.Page, selector, text string) {
	t.Helper()
	for range 100 {
		if browser.Eval[bool](page, fmt.Sprintf(`document.activeElement.matches(%q) && document.activeElement.textContent.startsWith(%q)`, selector, text)) {
			return
		}
		page.Press("Tab")
	}
	t.Fatalf("Tab does not reach %s %q", selector, text)
}

// search replaces what the search field holds.
func search(page *browser.Page, query string) {
	browser.Eval[bool](page, `document.querySelector("#search").focus(), document.execCommand("selectAll")`)
	page.Type(query)
}
