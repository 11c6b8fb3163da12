package reconcile

import (
	"fmt"
	"strings"
)

// Abbreviate joins the first few items for a message, and counts the rest.
func Abbreviate(items []string, shown int) string {
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}

// Shorten cuts the middle out of a text that repeats a huge input. The start says what is wrong, and the end how to mend it.
func Shorten(text string) string {
	const longest, kept = 800, 200
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:kept]+"..."+text[len(text)-kept:], "")
}
