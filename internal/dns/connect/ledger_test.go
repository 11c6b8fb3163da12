package connect

import "testing"

// A ledger's documents are named after the place. With another spelling of it, an upgrade would lose every ledger.
func TestThePlacesOfLedgersNeverChange(t *testing.T) {
	for spec, want := range map[string]Place{
		`pihole: {url: "HTTP://Pi.Example:80/"}`:     {"pihole", "http://pi.example:80"},
		`adguard: {url: "https://192.0.2.2/Guard/"}`: {"adguard", "https://192.0.2.2/guard"},
		`unifi: {url: "https://192.0.2.1"}`:          {"unifi", "https://192.0.2.1 default"},
		`unifi: {url: "https://gw:443", site: Lab}`:  {"unifi", "https://gw:443 Lab"},
		`webhook: {}`: {"webhook", "http://localhost:8888"},
		`webhook: {url: "http://hook", urlPathSecretRef: {name: path}}`:                         {"webhook", "http://hook path "},
		`webhook: {url: "http://hook", urlPathSecretRef: {name: path, keys: {urlPath: token}}}`: {"webhook", "http://hook path token"},
	} {
		if got := PlaceOf(targetWith(t, spec), references{}); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
