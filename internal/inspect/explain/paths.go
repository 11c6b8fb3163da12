package explain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
)

// takes reports whether a rule may take a path. A doubt says why it also may not.
func (b *branch) takes(one match, path string) (may bool, doubt error) {
	byText := strings.HasPrefix(path, one.Path)
	if one.Type == source.ImplementationSpecific && b.Engine.SpecificIsPrefix {
		one.Type = source.Prefix
	}
	switch one.Type {
	case source.Exact:
		return path == one.Path, nil
	case source.Prefix:
		byElements := source.PrefixTakes(one.Path, path)
		if option := b.Engine.StrictPrefixOption; option != "" && b.Managed == nil && byElements != byText {
			return true, fmt.Errorf("it depends on %s's %s, without which a prefix may end inside a word", b.Engine.Title, option)
		}
		return byElements, nil
	case source.ImplementationSpecific:
		if byText {
			return true, nil
		}
		return takesGlob(one.Path, path)
	case source.RegularExpression:
		if one.LoosePattern {
			return takesPattern("(?i)", one.Path, path)
		}
		// Some Gateways match the whole path, and others its start.
		if whole, doubt := takesPattern("", one.Path+"$", path); whole {
			return true, doubt
		}
		may, _ = takesPattern("", one.Path, path)
		return may, source.ErrOwnPattern
	}
	return true, nil
}

// globSigns make an ImplementationSpecific path more than a prefix.
const globSigns = "*([$"

// start returns a text with which every path that takes lets through begins.
func (m match) start() string {
	if m.Type == source.Exact || m.Type == source.Prefix || (m.Type == source.ImplementationSpecific && !strings.ContainsAny(m.Path, globSigns)) {
		return source.PrefixStem(m.Path)
	}
	return ""
}

// takesGlob reads the `/*` of the clouds' load balancers. Other controllers put patterns of their own in such a path.
func takesGlob(written, path string) (may bool, doubt error) {
	start, isGlob := strings.CutSuffix(written, "*")
	if isGlob && !strings.HasSuffix(start, ".") && !strings.ContainsAny(start, "*([") {
		return strings.HasPrefix(path, start), nil
	}
	return strings.ContainsAny(written, globSigns) && startsLike(strings.TrimPrefix(written, "/~"), path), source.ErrOwnPattern
}

func takesPattern(flags, written, path string) (may bool, doubt error) {
	pattern, err := regexp.Compile(flags + "^(?:" + written + ")")
	if err != nil {
		return startsLike(written, path), err
	}
	return pattern.MatchString(path), nil
}

// startsLike reports whether a path begins as all matches of a pattern do, in any letter case.
func startsLike(pattern, path string) bool {
	return strings.HasPrefix(strings.ToLower(path), strings.ToLower(traffic.LiteralStart(pattern)))
}
