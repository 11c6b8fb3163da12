package haproxy

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
	"github.com/portico-k8s/portico/internal/source/node"
)

// Fields of frontends and backends.
const (
	aclsTable    = "ha_acls"
	actionsTable = "a_actionitems"
	serversTable = "ha_servers"
	backendField = "use_backendbackend"
)

// The types of primary frontend that can route by host.
const (
	typeHTTP = "http"
	typeSNI  = "https"
)

var itemName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// Objects are what frontends and backends are made of. The lists are oldest first.
type Objects struct {
	ConfigMaps []*ConfigMap
	Ingresses  []*Ingress
	Services   map[object.Ref]*Service
	Nodes      []*node.Node
	Namespaces map[string]labels.Labels
	Policies   reserved.Policies
	// Unknown has the kinds that could not be read, each with the cause. Their objects are left out.
	Unknown map[object.Kind]string
}

// UnsettledFiles stands among the unknown kinds while a file is changing. That stops removals, and leaves every real kind at work.
const UnsettledFiles object.Kind = "File"

// Settling reports whether nothing is unknown but a file that is changing.
func (o *Objects) Settling() bool { return len(o.Unknown) == 1 && o.Unknown[UnsettledFiles] != "" }

// Input is what Build reads.
type Input struct {
	Router   *v1alpha1.Router
	Selector *mirroring.Selector
	Objects  *Objects
	Firewall item.Firewall
	// Rejected holds the reasons for which the firewall turned down some objects' changes.
	Rejected map[object.Ref]string
	Parser   *Parser
}

// builder works out the items of one Input.
type builder struct {
	Input
	*item.Desired

	// rows are the frontends and backends as they will be, from what is stored and what is desired so far.
	rows map[item.Key]item.Row
	// wanted has the object behind each item that is desired so far.
	wanted map[item.Key]object.Ref
	// unmirrored has the oldest such user of each host.
	unmirrored map[string]unmirrored
}

// Build adds the frontends and backends that the objects ask for.
func Build(input Input, desired *item.Desired) {
	b := &builder{Input: input, Desired: desired, rows: map[item.Key]item.Row{}, wanted: map[item.Key]object.Ref{}, unmirrored: map[string]unmirrored{}}
	for key, stored := range input.Firewall.Items {
		b.rows[key] = stored.Row
	}
	if input.Router.Spec.HAProxy.Declared != nil {
		b.declare()
	}
	b.mirror()
}

func (b *builder) want(wanted item.Wanted) {
	b.Items = append(b.Items, wanted)
	b.rows[wanted.Key], b.wanted[wanted.Key] = wanted.Row, wanted.Object
}

func (b *builder) reportFlags(ref object.Ref, name string, wereTrue []string) {
	if len(wereTrue) > 0 {
		b.Report(ref, name, item.FlagIsOff, `%q: true, and in YAML a bare yes or on, leaves a field empty, which means off; write "yes" in quotes`,
			slices.Compact(slices.Sorted(slices.Values(wereTrue))))
	}
}

// PrimaryOf returns the name of the frontend that a shared one adds its rules to, or nothing for a primary.
func PrimaryOf(frontend item.Row) string {
	if frontend.Text("secondary") != "yes" {
		return ""
	}
	return frontend.Text("primary_frontend")
}

// TypeOf returns the type of a frontend among rows. A shared one has its primary's.
func TypeOf(frontend item.Key, rows map[item.Key]item.Row) string {
	return rows[item.Key{Kind: item.Frontend, Name: cmp.Or(PrimaryOf(rows[frontend]), frontend.Name)}].Text("type")
}

// Uses returns the frontends and backends that a row refers to.
func Uses(row item.Row) []item.Key {
	used := []item.Key{{Kind: item.Frontend, Name: PrimaryOf(row)}, {Kind: item.Backend, Name: row.Text("backend_serverpool")}}
	for _, action := range row[actionsTable].Rows {
		if action.Text("action") == "use_backend" {
			used = append(used, item.Key{Kind: item.Backend, Name: action.Text(backendField)})
		}
	}
	for _, acl := range slices.Concat(row[aclsTable].Rows, row["a_acl"].Rows) {
		if acl.Text("expression") == "backendservercount" {
			used = append(used, item.Key{Kind: item.Backend, Name: acl.Text("backendservercountbackend")})
		}
	}
	for _, server := range row[serversTable].Rows {
		used = append(used, item.Key{Kind: item.Frontend, Name: server.Text("forwardto")})
	}
	return slices.DeleteFunc(used, func(key item.Key) bool { return key.Name == "" })
}
