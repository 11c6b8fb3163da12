package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestTheLogShowsNoCredentialOfAURL(t *testing.T) {
	const url = "https://me:T0KEN@api.example/T0KEN?key=T0KEN"
	for _, kind := range []format{"text", "json"} {
		var out strings.Builder
		log, err := (&runFlags{logLevel: "debug", logFormat: kind}).logger(&out)
		if err != nil {
			t.Fatal(err)
		}
		log.V(1).Info("Calling "+url, "url", url)
		log.Error(errors.New("Get "+url), "Failed")
		if strings.Contains(out.String(), "T0KEN") || strings.Count(out.String(), "api.example") != 3 {
			t.Errorf("the log is:\n%s", out.String())
		}
	}
}
