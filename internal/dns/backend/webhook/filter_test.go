package webhook

import "testing"

func TestCutsAreWhatTheFilterLeavesOut(t *testing.T) {
	lists := filter{Include: []string{"lab.home.example", ".dev.home.example", ""}, Exclude: []string{"old.lab.home.example"}}
	cuts := lists.cuts([]string{"home.example"})
	for _, label := range []string{"", "app.", "lab.", "app.lab.", "old.lab.", "app.old.lab.", "app.dev."} {
		if name := label + "home.example"; (cuts.Cause(name) == "") != lists.admits(name) {
			t.Errorf("%s is cut off by %q", name, cuts.Cause(name))
		}
	}
}
