package podinfo

import (
	"cmp"
	"regexp"
	"strconv"
)

var release = regexp.MustCompile(`(?:^|-)v?([0-9]{1,4})\.([0-9]{1,4})\b`)

// Before reports whether an image's tag names a release before major.minor.
func Before(tag string, major, minor int) bool {
	order, named := compare(tag, major, minor)
	return named && order < 0
}

// Since reports whether it names that release or a later one. For a tag such as latest, neither is true.
func Since(tag string, major, minor int) bool {
	order, named := compare(tag, major, minor)
	return named && order >= 0
}

func compare(tag string, major, minor int) (order int, named bool) {
	parts := release.FindStringSubmatch(tag)
	if parts == nil {
		return 0, false
	}
	first, _ := strconv.Atoi(parts[1]) // Each is at most four digits.
	second, _ := strconv.Atoi(parts[2])
	return cmp.Or(cmp.Compare(first, major), cmp.Compare(second, minor)), true
}
