package explain

import (
	"errors"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

const (
	traefikClass = "traefik.io/ingress-controller"
	patternSigns = `\.+*?()|[]{}^$`
)

var (
	errTraefikPrefix = errors.New("it depends on Traefik's strictPrefixMatching, without which a prefix may end inside a word")
	errOwnPattern    = errors.New("each controller reads such a pattern in its own way")
)

func (w *way) isTraefik() bool {
	return w.Software == traefikClass || (w.Managed != nil && !w.IsNginx())
}

// takes reports whether a rule may take a path. A doubt says why it also may not.
func (w *way) takes(one match, path string) (may bool, doubt error) {
	byText := strings.HasPrefix(path, one.Path)
	switch one.Type {
	case topology.Exact:
		return path == one.Path, nil
	case topology.Prefix:
		byElements := strings.HasPrefix(path+"/", strings.TrimRight(one.Path, "/")+"/")
		if w.Software == traefikClass && byElements != byText {
			return true, errTraefikPrefix
		}
		return byElements, nil
	case topology.ImplementationSpecific:
		if byText || w.IsNginx() || w.isTraefik() {
			return byText, nil
		}
		return takesGlob(one.Path, path)
	case topology.RegularExpression:
		if one.Object.Kind == object.Ingress {
			return takesPattern("(?i)", one.Path, path)
		}
		// Some Gateways match the whole path, and others its start.
		if whole, doubt := takesPattern("", one.Path+"$", path); whole {
			return true, doubt
		}
		may, _ = takesPattern("", one.Path, path)
		return may, errOwnPattern
	}
	return true, nil
}

// takesGlob reads the `/*` of the clouds' load balancers. Other controllers put patterns of their own in such a path.
func takesGlob(written, path string) (may bool, doubt error) {
	start, isGlob := strings.CutSuffix(written, "*")
	if isGlob && !strings.HasSuffix(start, ".") && !strings.ContainsAny(start, "*([") {
		return strings.HasPrefix(path, start), nil
	}
	return strings.ContainsAny(written, "*([$") && startsLike(strings.TrimPrefix(written, "/~"), path), errOwnPattern
}

func takesPattern(flags, written, path string) (may bool, doubt error) {
	pattern, err := regexp.Compile(flags + "^(?:" + written + ")")
	if err != nil {
		return startsLike(written, path), err
	}
	return pattern.MatchString(path), nil
}

// startsLike compares the plain start of a pattern, but for its last letter, which may be optional.
func startsLike(pattern, path string) bool {
	end := max(strings.IndexAny(pattern, patternSigns)-1, 0)
	return strings.HasPrefix(strings.ToLower(path), strings.ToLower(pattern[:end]))
}
