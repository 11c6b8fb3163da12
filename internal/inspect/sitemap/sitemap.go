// Package sitemap lists what is reachable from outside a cluster, says what is public, and writes that as a page. It does no I/O of its own.
package sitemap

import (
	"time"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/source"
)

// Map is plain data. Its JSON form is the output of `portico map -o json`, and all that the page knows.
type Map struct {
	// Source names the cluster or the files.
	Source  string    `json:"source"`
	Time    time.Time `json:"time"`
	Version string    `json:"version"`
	// Entries begin with the public ones.
	Entries    []Entry            `json:"ways"`
	Findings   []Marker           `json:"findings"`
	NotChecked []doctor.Gap       `json:"notChecked"`
	Skipped    []doctor.Gap       `json:"skipped"`
	NotRead    []*manifest.Unread `json:"notRead,omitempty"`
	Notes      []string           `json:"notes,omitempty"`
}

// AnyName is the name of the rules that take every host.
const AnyName = "*"

// Entry is what one object opens under one name.
type Entry struct {
	// Name is empty for a Service or a controller that no name leads to.
	Name   string `json:"name"`
	Object string `json:"object"`
	// Inferred says that only the values of a chart that was not rendered give the name.
	Inferred bool `json:"inferred,omitempty"`
	topology.Verdict

	DNS           []Record   `json:"dns"`
	Frontends     []Frontend `json:"frontends"`
	LoadBalancers []string   `json:"loadBalancers"`
	// Ports are those of the LoadBalancers, such as 443/TCP, or their node ports if they are OnNodes.
	Ports   []string `json:"ports"`
	OnNodes bool     `json:"onNodes,omitempty"`
	// HostPorts are those that the controller's pods open on their nodes. Without LoadBalancers they are also the Ports.
	HostPorts    []string      `json:"hostPorts,omitempty"`
	Controller   string        `json:"controller,omitempty"`
	Certificates []Certificate `json:"certificates"`
	Backends     []Backend     `json:"backends"`
	// Findings are positions in the Map's, and include those of the Backends.
	Findings []int `json:"findings"`
}

// Record is what a DNSTarget holds for a name.
type Record struct {
	Target string `json:"target"`
	// State is empty if the backend could not be read.
	State   plan.State `json:"state,omitempty"`
	Records string     `json:"records,omitempty"`
}

// Frontend is where a Router's HAProxy takes requests for a name.
type Frontend struct {
	Router string `json:"router"`
	Name   string `json:"name"`
	// Binds are addresses with their port, as far as the Router's status has them.
	Binds []string `json:"binds,omitempty"`
}

// Certificate is a TLS Secret.
type Certificate struct {
	// Secret is empty for the controller's default certificate.
	Secret  string    `json:"secret,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Backend is a port of a Service that an entry leads to.
type Backend struct {
	Path    string `json:"path,omitempty"`
	Service string `json:"service"`
	Port    string `json:"port"`
	// Ready counts the endpoints that are, and is nil where that is not known.
	Ready    *int  `json:"ready,omitempty"`
	Findings []int `json:"findings"`
	// Guards are those of the rule.
	Guards []source.Guard `json:"guards,omitempty"`
}

// Column is a column of the diagram.
type Column string

// The columns, from outside in.
const (
	AtName       Column = "name"
	AtAddress    Column = "address"
	AtController Column = "controller"
	AtService    Column = "service"
)

// Marker is one of doctor's findings, with the place to mark it.
type Marker struct {
	doctor.Finding

	// Column is empty for a finding that is in no entry, such as a permission that the operator lacks.
	Column Column `json:"step,omitempty"`
}
