package cli

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/diff"
)

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"leads to Service/shop/app:80, with no guard.": "leads to `Service/shop/app:80`, with no guard.",
		"(@everyone) #12 www.shop.example":             "(`@everyone`) `#12` `www.shop.example`",
		"<img src=x> [a](b) :tada: **x**":              "`<img` `src=x>` `[a](b`) `:tada`: `**x**`",
		"a`b ``":                                       "`` a`b `` ``` `` ```",
		"one\n# two":                                   "`\"one\\n#` `two\"`",
	} {
		if got := inertMarkdown(text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	var view markdownView
	for range 2000 {
		view.Changes = append(view.Changes, diff.Change{Effect: diff.Widens, Object: "Ingress/shop/app", Message: strings.Repeat("word ", 20)})
	}
	var out strings.Builder
	if view.text(&out); out.Len() > 65536 || !strings.Contains(out.String(), "Left out for length") || !strings.Contains(out.String(), "Widens: 2000") {
		t.Errorf("it has %d characters, and ends in %s", out.Len(), out.String()[out.Len()-100:])
	}
}
