package version

import (
	"runtime/debug"
	"testing"
)

func TestTheReleaseComesBeforeTheModuleVersion(t *testing.T) {
	module := func(version string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: version}} }
	for _, test := range []struct {
		release string
		build   *debug.BuildInfo
		want    string
	}{
		{"v1.2.3", module("v1.0.0"), "v1.2.3"},
		{"", module("v1.0.0"), "v1.0.0"},
		{"", module("(devel)"), "devel"},
		{"", module(""), "devel"},
		{"", nil, "devel"},
	} {
		if got := choose(test.release, test.build); got != test.want {
			t.Errorf("release %q and build %v: got %q, want %q", test.release, test.build, got, test.want)
		}
	}
}
