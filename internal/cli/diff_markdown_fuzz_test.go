package cli

import (
	"regexp"
	"strings"
	"testing"
)

// Outside code spans, a comment gets nothing of a manifest's that GitHub would format or link.
func FuzzInertMarkdown(f *testing.F) {
	f.Add("(@a), #1 [b](c) `d`` <e>\n| f\\` www.g.example.")
	ticks, harmless := regexp.MustCompile("`+"), regexp.MustCompile(`^[A-Za-z' (),;:.]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		written := inertMarkdown(text)
		var outside, fence string
		between := ticks.Split(written, -1)
		for i, run := range append(ticks.FindAllString(written, -1), "") {
			if fence == "" && i < len(between) {
				outside, fence = outside+between[i], run
			} else if run == fence {
				fence = ""
			}
		}
		if fence != "" || !harmless.MatchString(outside) || strings.ContainsAny(written, "\r\n") {
			t.Errorf("%q became %q", text, written)
		}
	})
}
