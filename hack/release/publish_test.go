package main

import "testing"

func TestChartVersionIsSemantic(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3":                  "1.2.3",
		"v1.2.3-4-g0123abc-dirty": "1.2.3-4-g0123abc-dirty",
		"0123456":                 "0.0.0-g0123456",
		"v1.02_b":                 "0.0.0-gv1-02-b",
	} {
		if got := chartVersion(version); got != want {
			t.Errorf("%s gives %s, want %s", version, got, want)
		}
	}
}
