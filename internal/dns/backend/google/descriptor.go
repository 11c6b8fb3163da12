// Package google publishes to the public or private managed zones of one project in Google's Cloud DNS.
package google

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	defaultURL    = "https://dns.googleapis.com"
	callTimeout   = time.Minute
	writeInterval = time.Second
)

// Descriptor is the backend of spec.google.
var Descriptor = backend.Descriptor{
	Field:    "google",
	Zone:     backend.LooseZone,
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Google != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (_ backend.Config, err error) {
		config := Config{Spec: *spec.Google}
		if ref := spec.Google.SecretRef; ref != nil {
			config.Key, err = references.Credential(*ref, "credentials.json")
		}
		return config, err
	},
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string { return place(*spec.Google) },
	Variants: []backend.Variant{
		{Name: "Google Cloud DNS", Page: "google.md", Marks: "TXT", Capabilities: capabilities()},
		{Name: "Google Cloud DNS, private", Page: "google.md", Marks: "TXT", Capabilities: capabilities()},
	},
}

func capabilities() record.Capabilities {
	can := rdata.Capabilities()
	can.SetLimits = record.SetLimits{Values: maxRecordsPerSet, QuotedText: maxText}
	return can
}

func address(spec v1alpha1.GoogleBackend) string { return cmp.Or(string(spec.Endpoint), defaultURL) }

func visibility(spec v1alpha1.GoogleBackend) string {
	return strings.ToLower(string(cmp.Or(spec.ZoneType, v1alpha1.ZonePublic)))
}

// place lets the Secret stand for a project that is left out.
func place(spec v1alpha1.GoogleBackend) string {
	project := spec.Project
	if project == "" && spec.SecretRef != nil {
		project = "secret/" + spec.SecretRef.Name + "/" + spec.SecretRef.Keys["credentials.json"]
	}
	return strings.Join(slices.Concat([]string{remote.FoldURL(address(spec)), project, visibility(spec)}, slices.Sorted(slices.Values(spec.ZoneIDs))), " ")
}

// Config says how to reach a project.
type Config struct {
	Spec v1alpha1.GoogleBackend
	// Key is a service account's, as JSON. Without one, the process's own identity is used.
	Key string
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	api, err := remote.NewClient(remote.Config{URL: address(c.Spec), Timeout: callTimeout, Transport: env.Transport})
	if err != nil {
		return nil, err
	}
	dns := &client{spec: c.Spec, project: c.Spec.Project, session: &hosted.Session{API: api, Transport: env.Transport}}
	if c.Key != "" {
		err = dns.useKey(c.Key)
	} else if err = hosted.CheckOwnIdentity("google", c.Spec.Endpoint, "Google"); err == nil {
		dns.useOwnIdentity()
	}
	if err != nil {
		return nil, err
	}
	return hosted.New(hosted.API[recordSet]{
		Client: dns, Size: size, Limit: maxDataPerChange, Native: encode, Cuts: dns.cuts,
		Traits: backend.Traits{Capabilities: capabilities(), WriteInterval: writeInterval},
		Zones:  "the project's " + visibility(c.Spec) + " managed zones",
		Field:  "google",
	}, scope), nil
}
