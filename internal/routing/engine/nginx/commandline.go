package nginx

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Program is the name of ingress-nginx's executable.
const Program = "nginx-ingress-controller"

// switches take a value only after an equals sign.
var switches = regexp.MustCompile(`^((enable|disable|report|metrics-per)-.*|watch-ingress-without-class|ingress-class-by-name|` +
	`update-status(-on-shutdown)?|profiling|deep-inspect)$`)

// IsProgram reports whether a word of a command line starts ingress-nginx.
func IsProgram(word string) bool { return path.Base(word) == Program && strings.HasPrefix(word, "/") }

// ParseFlags reads the words after the program as ingress-nginx does. The last of a repeated flag wins. stray holds the indexes of other words.
func ParseFlags(words []string) (flags map[string]string, stray []int) {
	flags = map[string]string{}
	for i := slices.IndexFunc(words, IsProgram) + 1; i < len(words); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case !strings.HasPrefix(words[i], "-"):
			stray = append(stray, i)
			continue
		case hasValue:
		case switches.MatchString(name) || i+1 == len(words) || strings.HasPrefix(words[i+1], "-"):
			value = "true"
		default:
			i++
			value = words[i]
		}
		flags[name] = value
	}
	return flags, stray
}
