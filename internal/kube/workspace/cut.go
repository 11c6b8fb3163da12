package workspace

import (
	"slices"
	"strings"
)

// lostItsEnd reports whether after looks like a copy of before, perhaps an edited one, whose writer has not finished.
func lostItsEnd(before, after string) bool {
	if len(after) < len(before) && strings.HasPrefix(before, after) {
		return true
	}
	if strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") {
		return true
	}
	was, is := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(was) > 0 && len(is) > 0 && was[0] == is[0] {
		was, is = was[1:], is[1:]
	}
	same := 0
	for same < min(len(was), len(is)) && was[len(was)-1-same] == is[len(is)-1-same] {
		same++
	}
	if same == 0 && len(is) < len(was) {
		return true
	}
	// Documents often end alike. It was cut if its last lines match more of some earlier place than of the old end.
	return same < len(is) && strings.Contains("\n"+strings.Join(was, ""), "\n"+strings.Join(is[len(is)-1-same:], ""))
}
