package corefile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// Version is a release of CoreDNS: 1.11.3 is 1_011_003. Zero means that it is not known.
type Version int

// The releases that plugins.txt describes.
const (
	oldest Version = 1_006_000
	// Newest is assumed where the version is not known.
	Newest Version = 1_015_000
)

var release = regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.(\d{1,3}))?(?:$|[-+_])`)

// ParseVersion reads a version or a tag, such as v1.11.4-eksbuild.2. It returns zero for any other text.
func ParseVersion(text string) Version {
	parts := release.FindStringSubmatch(text)
	if parts == nil {
		return 0
	}
	minor, _ := strconv.Atoi(parts[1]) // Each has three digits at most, and a missing patch is 0.
	patch, _ := strconv.Atoi(parts[2])
	return Version(1_000_000 + minor*1000 + patch)
}

// versionOf passes over images that hold CoreDNS but have versions of their own, as NodeLocal DNSCache does.
func versionOf(image string) Version {
	if repository, tag := podinfo.SplitImage(image); strings.Contains(repository, "coredns") {
		return ParseVersion(tag)
	}
	return 0
}

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v/1_000_000, v/1000%1000, v%1000) }

func (v Version) assumed() Version { return cmp.Or(v, Newest) }

func (v Version) described() bool { return oldest <= v && v <= Newest }

// soften makes a warning of what a plugin refuses, if the release is one that plugins.txt does not describe.
func (v Version) soften(f Finding) Finding {
	if v == 0 || v.described() || f.Code != InvalidOption && f.Code != InvalidForward && f.Code != RepeatedPlugin {
		return f
	}
	return f.asUnknownOption(fmt.Sprintf("as far as Portico knows, which is from %s to %s and not %s", oldest, Newest, v))
}

// span is the releases from since up to, but without, until. Zero leaves that end open.
type span struct{ since, until Version }

func (s span) has(v Version) bool {
	return s.since <= v.assumed() && (s.until == 0 || v.assumed() < s.until)
}
