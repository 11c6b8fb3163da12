package webhook

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func TestWritesThatAProxySwallowedAreSoonRepeated(t *testing.T) {
	for _, records := range []string{"MX 10 mail.example", "A 192.0.2.1"} {
		synctest.Test(t, func(t *testing.T) {
			network := &appliance.Network{TB: t}
			provider := standin.Start(network, home, standin.Quirks{})
			d := install(t, network, provider.URL, func() {})
			d.Set("other."+home, "A 192.0.2.2")
			swallowing := true
			for host, handler := range network.Handlers {
				network.Handlers[host] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if !swallowing || r.Method != http.MethodPost || r.URL.Path != "/records" {
						handler.ServeHTTP(w, r)
					}
				})
			}
			for range 2 {
				if len(d.Try(d.Change(app, records))) == 0 {
					t.Fatalf("%s passed for written", records)
				}
			}
			swallowing = false
			if len(d.Try(d.Change(app, records))) == 0 {
				t.Errorf("%s was sent a third time without a pause", records)
			}
			time.Sleep(firstPause)
			d.Set(app, records)
		})
	}
}
