//go:build integration

package externaldns

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

func TestTableAgreesWithTheRealProgram(t *testing.T) {
	binary := os.Getenv("EXTERNAL_DNS")
	if binary == "" {
		t.Skip("set EXTERNAL_DNS to the path of an external-dns binary")
	}
	help, err := exec.CommandContext(t.Context(), binary, "--help").CombinedOutput()
	must(t, err)
	listed := regexp.MustCompile(`(?m)^ {2,6}--(\[no-\])?([\w-]+)(?:=\S*( \.\.\.)?)?`).FindAllStringSubmatch(string(help), -1)
	if len(listed) < 100 {
		t.Fatalf("found only %d flags in:\n%s", len(listed), help)
	}
	for _, match := range listed {
		name, want := match[2], single
		if match[1] != "" {
			want = toggle
		} else if match[3] != "" {
			want = repeated
		}
		if got := flags[name].shape; got != want && name != "help" && name != "version" {
			t.Errorf("--%s has the shape %d, want %d", name, got, want)
		}
	}
}
