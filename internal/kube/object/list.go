package object

import "strings"

// SplitList reads an annotation or a setting whose items are separated by commas or white space.
func SplitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
