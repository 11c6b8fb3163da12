package record

import (
	"cmp"
	"fmt"
)

// MaxString is the most bytes in one string of a TXT record.
const MaxString = 255

// SetLimits bound one record set. 0 is no bound.
type SetLimits struct {
	// Values bounds its records. Texts, when set, takes its place for TXT.
	Values, Texts int
	// Text bounds the bytes of all values of a TXT set.
	Text int
	// QuotedValue bounds each of those values as Quote writes it, and QuotedText all of them.
	QuotedValue, QuotedText int
}

// Check says which bound a set is over, or returns nil.
func (l SetLimits) Check(set Set) error {
	over := func(size, bound int) bool { return bound > 0 && size > bound }
	most := l.Values
	if set.Type == TXT {
		most = cmp.Or(l.Texts, most)
	}
	if over(len(set.Values), most) {
		return fmt.Errorf("it would have %d %s records, and this backend stores %d at one name; give it fewer", len(set.Values), set.Type, most)
	}
	if set.Type != TXT || l == (SetLimits{}) {
		return nil
	}
	var text, longest, quoted int
	for _, value := range set.Values {
		size := len(Quote(value, `\%03d`))
		text, longest, quoted = text+len(value), max(longest, size), quoted+size
	}
	switch {
	case over(text, l.Text):
		return fmt.Errorf("its TXT records would have %d bytes, and this backend stores %d at one name; shorten them", text, l.Text)
	case over(longest, l.QuotedValue):
		return fmt.Errorf("a TXT record would have %d characters with its quotes and escapes, and this backend stores %d; shorten it", longest, l.QuotedValue)
	case over(quoted, l.QuotedText):
		return fmt.Errorf("its TXT records would have %d characters with their quotes and escapes, and this backend can replace %d at once; shorten them",
			quoted, l.QuotedText)
	}
	return nil
}

// Quote returns the text of a TXT record as a zone file has it: in quoted strings of printable ASCII. escape formats any other byte.
func Quote(text, escape string) string {
	quoted := []byte{'"'}
	for i, char := range []byte(text) {
		if i > 0 && i%MaxString == 0 {
			quoted = append(quoted, `" "`...)
		}
		switch {
		case char == '"' || char == '\\':
			quoted = append(quoted, '\\', char)
		case char < ' ' || char > '~':
			quoted = fmt.Appendf(quoted, escape, char)
		default:
			quoted = append(quoted, char)
		}
	}
	return string(quoted) + `"`
}
