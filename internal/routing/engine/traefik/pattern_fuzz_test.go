package traefik

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"
)

// A path that a pattern takes under nginx cannot get past it under Traefik by being sent with escapes.
func FuzzDecodedAlike(f *testing.F) {
	f.Add(`^/admin/[^/]+/(a|b:c)$`, "/admin/x@y/b:c", uint64(0xfff0))
	f.Add(`(?i)^/a[%+]\d*.*`, "/A%1/b", uint64(4))
	f.Fuzz(func(t *testing.T, expression, decoded string, escapes uint64) {
		original, err := regexp.Compile(expression)
		if err != nil || !strings.HasPrefix(decoded, "/") || path.Clean(decoded) != decoded || !original.MatchString(decoded) {
			return
		}
		sent := "/"
		for i, char := range []byte(decoded[1:]) {
			if escapes>>(i%64)&1 == 1 || char == '%' {
				sent += fmt.Sprintf("%%%02x", char)
			} else {
				sent += string([]byte{char})
			}
		}
		widened, err := decodedAlike(expression)
		if taken, invalid := regexp.MatchString(widened, RoutingPath(sent)); err != nil || invalid != nil || !taken {
			t.Errorf("%q takes %q, but %q does not take %q: %v", expression, decoded, widened, RoutingPath(sent), errors.Join(err, invalid))
		}
	})
}
