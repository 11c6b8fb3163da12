package explain_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
)

// ask follows a request that is written as "METHOD URL Name:value...", where the method and the headers may be left out.
func ask(t *testing.T, from doctor.Source, text string) *explain.Explanation {
	words, method := strings.Fields(text), ""
	if !strings.Contains(words[0], ".") {
		method, words = words[0], words[1:]
	}
	request, err := explain.ParseRequest(words[0])
	must(t, err)
	request, err = request.With(method, words[1:])
	must(t, err)
	from.Host = request.Host
	return explain.Follow(doctor.Read(t.Context(), from, time.Now()), request)
}

var serviceName, location = regexp.MustCompile(`^Service/[\w-]+/([\w-]+)`), regexp.MustCompile(`redirects to (\S+),`)

func wantOutcomes(t *testing.T, from doctor.Source, outcomes map[string]string) {
	t.Helper()
	for request, expected := range outcomes {
		if got := outcome(ask(t, from, request)); got != expected {
			t.Errorf("%s: got %q, want %q", request, got, expected)
		}
	}
}

// outcome names the Services or the location that a request reaches, after the codes that break its rule or them, and "unknown" for a doubt.
func outcome(got *explain.Explanation) string {
	var words []string
	for _, link := range got.Links {
		if !slices.Contains([]topology.Step{topology.StepClaim, topology.StepRule, topology.StepService}, link.Step) {
			continue
		}
		if link.State == explain.Unknown {
			words = append(words, "unknown")
		}
		for _, finding := range link.Findings {
			words = append(words, string(finding.Code))
		}
		for _, fact := range link.Facts {
			if found := serviceName.FindStringSubmatch(fact); found != nil && link.Step == topology.StepService {
				words = append(words, found[1])
			} else if found := location.FindStringSubmatch(fact); found != nil {
				words = append(words, found[1])
			}
		}
	}
	return strings.Join(words, " ")
}

func TestHTTPRoutePrecedence(t *testing.T) {
	from := read(t, `
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: main}, spec: {listeners: [{name: web, protocol: HTTP, port: 80}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: main}]
  hostnames: [shop.example]
  rules:
    - backendRefs: [{name: plain, port: 80}]
    - {matches: [{queryParams: [{name: beta, value: "1"}]}], backendRefs: [{name: query, port: 80}]}
    - {matches: [{headers: [{name: x-env, value: test}, {name: X-Env, value: ignored}]}], backendRefs: [{name: header, port: 80}]}
    - {matches: [{method: POST}], backendRefs: [{name: method, port: 80}]}
    - {matches: [{path: {value: /cart}}], backendRefs: [{name: path, port: 80}]}
    - {matches: [{headers: [{name: build, type: RegularExpression, value: "[0-9]+"}]}], backendRefs: [{name: pattern, port: 80}]}
`+services("plain", "query", "header", "method", "path", "pattern"))
	wantOutcomes(t, from, map[string]string{
		"shop.example":                        "plain",
		"shop.example/?beta=1":                "query",
		"shop.example/?Beta=1":                "plain",
		"shop.example/?beta=1&beta=2":         "unknown query",
		"shop.example/?beta=1 X-ENV:test":     "header",
		"shop.example/ X-Env:Test":            "plain",
		"post shop.example/ X-Env:test":       "method",
		"POST shop.example/cart X-Env:test":   "path",
		"shop.example/ build:12":              "pattern",
		"shop.example/ build:v12":             "unknown pattern",
		"shop.example/ build:latest other:12": "plain",
	})
}

func services(names ...string) (text string) {
	for _, name := range names {
		text += "---\n{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {ports: [{name: http, port: 80}]}}\n"
	}
	return text
}

func TestBadMethodsAndHeadersAreRefusedWithoutTheirValues(t *testing.T) {
	for _, bad := range [][2]string{{"GET /", "A: b"}, {"", "hush"}, {"", "A b: hush"}, {"", "A: hush\r\nB: c"}, {"", "host: hush"}} {
		if _, err := (explain.Request{}).With(bad[0], bad[1:]); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
