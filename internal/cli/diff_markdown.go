package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile"
)

// longestComment leaves room below the 65,536 characters that GitHub takes in a comment.
const longestComment = 60000

type markdownView struct{ diffView }

func (v markdownView) text(out *strings.Builder) {
	fmt.Fprintf(out, "### Changes to the way in\n\n%s\n", v.summary())
	for _, one := range v.sections() {
		fmt.Fprintf(out, "\n#### %s\n\n", one.heading)
		for i, item := range one.items {
			line := fmt.Sprintf("- %s: %s\n", inertMarkdown(reconcile.Shorten(item[0])), inertMarkdown(reconcile.Shorten(item[1])))
			if out.Len()+len(line) > longestComment {
				fmt.Fprintf(out, "- Left out for length: %d. The text and the JSON have all.\n", len(one.items)-i)
				break
			}
			out.WriteString(line)
		}
	}
}

// markdownWord splits a word into its brackets and punctuation, and what is between them.
var markdownWord = regexp.MustCompile(`^(\(?)(.*?)(\)?[,;:.]?)$`)

// inertMarkdown makes code of every word that is more than letters. A backslash would not do: GitHub still links @name and #12.
func inertMarkdown(text string) string {
	words := strings.Fields(printable(text))
	for i, word := range words {
		parts := markdownWord.FindStringSubmatch(word)
		if core := parts[2]; strings.ContainsFunc(core, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '\'' }) {
			fence := "`"
			for strings.Contains(core, fence) {
				fence += "`"
			}
			if len(fence) > 1 {
				core = " " + core + " "
			}
			words[i] = parts[1] + fence + core + fence + parts[3]
		}
	}
	return strings.Join(words, " ")
}
