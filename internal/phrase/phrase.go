// Package phrase words what the messages of several parts have in common.
package phrase

import (
	"fmt"
	"strings"
)

// Few names the first few items, and counts the rest.
func Few(items []string, shown int) string {
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
