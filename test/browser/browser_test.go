package browser_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/browser"
)

// Other tests rely on a page's silence, so show that it is heard.
func TestComplaints(t *testing.T) {
	page := browser.Start(t).Open(t, `<!doctype html><img src="absent.png"><script>console.error("logged"); throw "thrown"</script>`)
	heard := strings.Join(page.Complaints(), "\n")
	for _, want := range []string{"Network.requestWillBeSent", "logged", "thrown"} {
		if !strings.Contains(heard, want) {
			t.Errorf("%q is not among:\n%s", want, heard)
		}
	}
}
