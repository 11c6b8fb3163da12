package redact

import "testing"

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		"see https://fw.example, or http://[::1]:80/ too": "see https://fw.example, or http://[::1]:80/ too",
		`"https://h.example:8443/T0KEN/x" is wrong`:       `"https://h.example:8443/..." is wrong`,
		"https://h.example?key=T0KEN":                     "https://h.example/...",
		"https://me:T0@KEN@h.example":                     "https://h.example",
		"https://me:T0/KEN@h.example":                     "https://...",
		`"https://h.example/T0\"KEN" too`:                 `"https://h.example/..." too`,
		"+ monitor_uri: /health?key=T0KEN":                "+ monitor_uri: /health?...",
		`why? ^app\.example(:[0-9]+)?$`:                   `why? ^app\.example(:[0-9]+)?$`,
		`should match '^https?://[^/@ ]+(/[^?]*)?$'`:      `should match '^https?://[^/@ ]+(/[^?]*)?$'`,
	} {
		if got := URLs(text); got != want || URLs(got) != got {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestIsPlainPath(t *testing.T) {
	for path, want := range map[string]bool{"": true, "/": true, "/client/v4/": true, "/hook/s3cr3t": false, "/correcthorse": false, "/a?b": false} {
		if IsPlainPath(path) != want {
			t.Errorf("%q: want %t", path, want)
		}
	}
}
