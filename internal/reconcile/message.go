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
