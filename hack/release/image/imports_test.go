package image

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOperatorDoesNotLinkTheImageBuilder(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "../../../cmd/portico").Output()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(output), "go-containerregistry") {
		t.Error("cmd/portico depends on go-containerregistry")
	}
}
