package record

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
)

var digestForm = regexp.MustCompile(`^sha256\.[0-9a-f]{16}$`)

// IsDigest reports whether a property's value is one that DigestProperties made.
func IsDigest(value string) bool { return digestForm.MatchString(value) }

// DigestProperties replaces each value in a Set's Properties by its digest, unless it is one. That form compares equal, and may be stored in public.
func DigestProperties(encoded string) string {
	properties, _ := url.ParseQuery(encoded) // A mark that was edited by hand yields what can be read.
	for name := range properties {
		if value := properties.Get(name); !IsDigest(value) {
			properties.Set(name, fmt.Sprintf("sha256.%.8x", sha256.Sum256([]byte(value))))
		}
	}
	return properties.Encode()
}

func sameProperties(a, b string) bool { return a == b || DigestProperties(a) == DigestProperties(b) }
