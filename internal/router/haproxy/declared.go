package haproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/item"
)

// resource is one entry of a ConfigMap, in kubernetes-pfsense-controller's format.
type resource struct {
	Type       item.Kind       `json:"type"`
	Definition item.Definition `json:"definition"`
	Servers    []serverSource  `json:"ha_servers"`
}

type serverSource struct {
	Type             string             `json:"type"`
	Definition       item.Definition    `json:"definition"`
	ServiceNamespace string             `json:"serviceNamespace"`
	ServiceName      string             `json:"serviceName"`
	ServicePort      intstr.IntOrString `json:"servicePort"`
}

// declaration is a valid resource.
type declaration struct {
	item.Wanted
	servers  []serverTemplate
	wereTrue []string
}

// Parser remembers what ConfigMaps declare, so that only one that changed is parsed again. The zero value is ready.
type Parser struct{ parsed map[object.Ref]parsed }

type parsed struct {
	text string
	// declarations are shared between decisions, and never changed.
	declarations []declaration
	err          error
}

func parseConfigMap(configMap *ConfigMap) ([]declaration, error) {
	data, err := yamlToJSON(configMap.Text)
	if err != nil {
		return nil, err
	}
	var document struct {
		Resources *[]resource `json:"resources"`
	}
	err = json.Unmarshal(data, &document)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s must not be of the type %s", cmp.Or(wrong.Field, `the key "data"`), wrong.Value)
	}
	if err != nil || document.Resources == nil {
		return nil, errors.New(`the key "data" must hold YAML with a list "resources"`)
	}
	var declarations []declaration
	for i, written := range *document.Resources {
		declared, err := written.parse(configMap.Ref)
		if err != nil {
			return nil, fmt.Errorf("resources[%d]: %w", i, err)
		}
		// As in kpc, a later declaration replaces an earlier one.
		declarations = append(slices.DeleteFunc(declarations, func(earlier declaration) bool { return earlier.Key == declared.Key }), declared)
	}
	return declarations, nil
}

func (r resource) parse(from object.Ref) (declared declaration, err error) {
	if r.Type != item.Frontend && r.Type != item.Backend {
		return declared, fmt.Errorf("type is %.40q; use frontend or backend", r.Type)
	}
	if declared.Row, declared.wereTrue, err = r.Definition.Row(); err != nil {
		return declared, fmt.Errorf("definition: %w", err)
	}
	declared.Key, declared.Object = item.Key{Kind: r.Type, Name: declared.Row.Text("name")}, from
	if !itemName.MatchString(declared.Name) {
		return declared, fmt.Errorf("definition.name is %.80q; use letters, digits, dots, hyphens and underscores", declared.Name)
	}
	for i, source := range r.Servers {
		row, wereTrue, err := source.Definition.Row()
		server := serverTemplate{row: row, port: source.ServicePort.String()}
		switch {
		case err != nil:
			return declared, fmt.Errorf("ha_servers[%d].definition: %w", i, err)
		case source.Type == "node-service" && source.ServiceName != "" && server.port != "0":
			server.service = object.Ref{Kind: object.Service, Namespace: cmp.Or(source.ServiceNamespace, from.Namespace), Name: source.ServiceName}
		case source.Type != "node-static":
			return declared, fmt.Errorf("ha_servers[%d] must be of the type node-static, or node-service with a serviceName and a servicePort", i)
		}
		declared.servers, declared.wereTrue = append(declared.servers, server), append(declared.wereTrue, wereTrue...)
	}
	return declared, nil
}

func (b *builder) declare() {
	var all []declaration
	earlier := b.Parser.parsed
	b.Parser.parsed = map[object.Ref]parsed{}
	for _, configMap := range b.Objects.ConfigMaps {
		all = append(all, b.read(configMap, earlier)...)
	}
	// An item stays with the ConfigMap that holds it, so that one goes first. A shared frontend goes after its primary.
	order := func(d declaration) (rank int) {
		if PrimaryOf(d.Row) != "" {
			rank += 2
		}
		if !b.Firewall.Items[d.Key].HeldBy(d.Object) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(all, func(a, b declaration) int { return cmp.Compare(order(a), order(b)) })
	for _, declared := range all {
		b.addDeclared(declared)
	}
}

func (b *builder) read(configMap *ConfigMap, earlier map[object.Ref]parsed) []declaration {
	ref := configMap.Ref
	if !slices.Contains(b.Router.Spec.HAProxy.TrustedNamespaces, ref.Namespace) {
		b.Report(ref, "", item.NotAllowed, "its namespace may not declare frontends and backends; "+
			"move it, or add the namespace to the Router's spec.haproxy.trustedNamespaces")
		return nil
	}
	found, known := earlier[ref]
	if !known || found.text != configMap.Text {
		found.text = configMap.Text
		found.declarations, found.err = parseConfigMap(configMap)
	}
	b.Parser.parsed[ref] = found
	for _, declared := range found.declarations {
		for _, server := range declared.servers {
			b.Follow(server.service) // Also if it is rejected, which another address may mend.
		}
	}
	if found.err != nil {
		b.Report(ref, "", item.InvalidDefinition, "%v. Its items stay as they are", found.err)
	} else if cause, rejected := b.Rejected[ref]; rejected {
		b.Report(ref, "", item.Rejected, "%s. Its items stay as they are", cause)
	} else {
		return found.declarations
	}
	b.Keep(ref)
	return nil
}

func (b *builder) addDeclared(declared declaration) {
	ref, name := declared.Object, declared.String()
	b.reportFlags(ref, name, declared.wereTrue)
	if declared.Kind == item.Backend {
		declared.Row = maps.Clone(declared.Row)
		declared.Row[serversTable] = item.Value{Rows: b.servers(declared)}
	}
	rival, claimed := b.wanted[declared.Key]
	if stored := b.Firewall.Items[declared.Key]; !claimed && stored != nil && stored.Holder != ownership.Holder(ref) {
		rival, claimed = stored.Holder, b.Kept[stored.Holder] || stored.Holder.Kind == object.Ingress || b.Firewall.Withholds(declared.Key, ref)
	}
	primary := item.Key{Kind: item.Frontend, Name: PrimaryOf(declared.Row)}
	switch reason, taken := b.Firewall.Taken(declared.Key, declared.Row); {
	case claimed:
		b.Report(ref, name, item.NameTaken, "%s has this name; choose another", rival)
	case taken != "":
		b.Report(ref, name, reason, "%s", taken)
	case declared.Row.Text("secondary") == "yes" && b.rows[primary] == nil:
		b.Report(ref, name, item.FrontendUnusable, "its primary_frontend %.80q does not exist; declare it, or make it on the firewall", primary.Name)
		b.Keep(ref)
	default:
		b.want(declared.Wanted)
	}
}
