// Package version says which build of Portico this is.
package version

import (
	"runtime/debug"
	"sync"
)

// release is set by the Makefile.
var release string

// String returns the release, or the module version that `go install` recorded, or "devel".
func String() string { return current() }

// current is kept, since ReadBuildInfo parses the list of all modules at each call.
var current = sync.OnceValue(func() string {
	build, _ := debug.ReadBuildInfo()
	return choose(release, build)
})

// UserAgent is the header of every HTTP request that Portico sends.
func UserAgent() string { return "portico/" + String() }

// choose takes a nil build for a binary that was built without modules.
func choose(release string, build *debug.BuildInfo) string {
	switch {
	case release != "":
		return release
	case build != nil && build.Main.Version != "" && build.Main.Version != "(devel)":
		return build.Main.Version
	}
	return "devel"
}
