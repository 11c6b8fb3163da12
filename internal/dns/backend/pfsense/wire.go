package pfsense

import (
	_ "embed" // For the PHP program.

	"github.com/portico-k8s/portico/api/v1alpha1"
	pfsenseapi "github.com/portico-k8s/portico/internal/remote/pfsense"
)

var (
	//go:embed php/hosts.php
	hostsSource string
	//go:embed php/rows.php
	rowsSource string
	//go:embed php/unbound_config.php
	unboundConfigSource string
	//go:embed php/resolver.php
	resolverSource string
	//go:embed php/forwarder.php
	forwarderSource string

	hostsProgram = pfsenseapi.NewProgram[request, response](hostsSource, rowsSource, unboundConfigSource, resolverSource, forwarderSource)
)

type request struct {
	Service v1alpha1.RouterService `json:"service"`
	// Apply asks to make Edits and to bring what is served in line. Without it the program only reads.
	Apply bool   `json:"apply"`
	Edits []edit `json:"edits,omitempty"`
}

// edit changes the rows of one name, provided that the rows that give this name are still those in Seen.
type edit struct {
	Name string   `json:"name"`
	Seen []string `json:"seen"`
	// Updates, Removals and Parents refer to rows by their position in Seen.
	Updates  []update `json:"updates,omitempty"`
	Removals []int    `json:"removals,omitempty"`
	// Parents lose this name as an alias, and nothing else.
	Parents   []int      `json:"parents,omitempty"`
	Additions []addition `json:"additions,omitempty"`
}

func (e edit) isEmpty() bool {
	return len(e.Updates)+len(e.Removals)+len(e.Parents)+len(e.Additions) == 0
}

type update struct {
	Position int    `json:"position"`
	IP       string `json:"ip"`
	Descr    string `json:"descr"`
}

type addition struct {
	IP    string `json:"ip"`
	Descr string `json:"descr"`
}

// response is the state of the service at the end of a run.
type response struct {
	Rows     []row        `json:"rows"`
	Reserved []nameReason `json:"reserved"`
	// Unserved are the names that are not served as they are saved.
	Unserved []string `json:"unserved"`
	// Unfinished says that an earlier run saved, and failed before the service had the change.
	Unfinished bool `json:"unfinished"`
	// Waiting says which unapplied edit keeps Portico from writing.
	Waiting string `json:"waiting"`
	// Changed are the edits whose rows were not those in Seen, and Refused those that the firewall objects to.
	Changed []string     `json:"changed"`
	Refused []nameReason `json:"refused"`
}

// row is one host override. Its names are folded.
type row struct {
	Name    string  `json:"name"`
	IP      string  `json:"ip"`
	Descr   string  `json:"descr"`
	Aliases []alias `json:"aliases"`
	// Hash covers every field of the row.
	Hash string `json:"hash"`
}

type alias struct {
	Name  string `json:"name"`
	Descr string `json:"descr"`
}

type nameReason struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
