// Package bgp turns nodes into the neighbours of pfSense's frr package.
package bgp

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/node"
)

// Peering is a Router's spec.bgp, compiled.
type Peering struct {
	labels   labels.Selector
	fields   fields.Selector
	families []string
	template item.Row
}

// Compile checks a spec. The password is empty if there is none.
func Compile(spec *v1alpha1.RouterBGP, password string) (*Peering, error) {
	p := &Peering{families: spec.IPFamilies, template: item.RowOf(map[string]string{"sendcommunity": "disabled", "peergroup": spec.PeerGroup})}
	var err error
	if p.labels, err = source.CompileSelector(spec.NodeSelector); err != nil {
		return nil, fmt.Errorf("spec.bgp.nodeSelector: %w", err)
	}
	if p.fields, err = fields.ParseSelector(spec.NodeFieldSelector); err != nil {
		return nil, fmt.Errorf("spec.bgp.nodeFieldSelector: %w", err)
	}
	if password != "" {
		// The package puts it into frr.conf as one word, and into setkey's input between quotes.
		if item.CheckField("password", password) != nil || strings.ContainsAny(password, " \t\n\"\\") {
			return nil, errors.New("spec.bgp.passwordSecretRef: the password must be printable ASCII with no space, double quote or backslash")
		}
		p.template.Set("password", password)
		// Without a type the package ignores the password. This one also gives it to the kernel, which does the signing.
		p.template.Set("password_type", "both-bidir")
	}
	for _, field := range slices.Sorted(maps.Keys(spec.Template)) {
		text := strings.TrimSpace(spec.Template[field])
		if err := item.CheckField(field, text); err != nil {
			return nil, fmt.Errorf("spec.bgp.template: %w", err)
		}
		if strings.Contains(text, "\n") {
			return nil, fmt.Errorf("spec.bgp.template: %s must be one line", field)
		}
		p.template.Set(field, text)
	}
	if number := p.template.Text("asnum"); (number != "" || spec.PeerGroup == "") && number != "internal" && number != "external" {
		if parsed, err := strconv.ParseUint(number, 10, 32); err != nil || parsed == 0 {
			return nil, fmt.Errorf("spec.bgp.template: asnum is %.40q; use a number from 1 to 4294967295, internal or external", number)
		}
	}
	return p, nil
}

// Check fails if the firewall lacks the peer group, which the package would leave out without a word.
func (p *Peering) Check(firewall item.Firewall) error {
	if group := p.template.Text("peergroup"); group != "" && firewall.Items[item.Key{Kind: item.Neighbor, Name: group}] == nil {
		return fmt.Errorf("FRR has no peer group %q; add a neighbour of that name under Services > FRR BGP, or correct spec.bgp.peerGroup", group)
	}
	return nil
}

// Build adds the neighbours of the selected nodes, which are oldest first. Whether a node is ready plays no part:
// BGP notices an outage by itself, and much sooner.
func (p *Peering) Build(nodes []*node.Node, firewall item.Firewall, rejected map[object.Ref]string, desired *item.Desired) {
	wanted := map[item.Key]object.Ref{}
	for _, node := range nodes {
		if !p.labels.Matches(node.Labels) ||
			!p.fields.Matches(fields.Set{"metadata.name": node.Ref.Name, "spec.unschedulable": strconv.FormatBool(node.Cordoned)}) {
			continue
		}
		addresses := p.addressesOf(node)
		if cause, ok := rejected[node.Ref]; ok {
			desired.Report(node.Ref, "", item.Rejected, "%s", cause)
			desired.Keep(node.Ref)
			continue
		}
		if len(addresses) == 0 {
			desired.Report(node.Ref, "", item.NoAddress, "it has no InternalIP that spec.bgp.ipFamilies admits, and keeps its last neighbours")
			desired.Keep(node.Ref)
		}
		for _, address := range addresses {
			key, row := item.Key{Kind: item.Neighbor, Name: address.String()}, maps.Clone(p.template)
			row.Set("peer", key.Name)
			if rival, ok := wanted[key]; ok {
				desired.Report(node.Ref, key.String(), item.NameTaken, "%s has the same address; delete whichever node is gone", rival)
			} else if reason, taken := firewall.Taken(key, row); taken != "" {
				desired.Report(node.Ref, key.String(), reason, "%s", taken)
			} else {
				wanted[key] = node.Ref
				desired.Items = append(desired.Items, item.Wanted{Key: key, Object: node.Ref, Row: row})
			}
		}
	}
}

func (p *Peering) addressesOf(node *node.Node) (addresses []netip.Addr) {
	missing := slices.Clone(p.families)
	for _, text := range node.InternalIPs {
		address, err := netip.ParseAddr(text)
		if err != nil || address.Zone() != "" {
			continue
		}
		family := "IPv6"
		if address = address.Unmap(); address.Is4() {
			family = "IPv4"
		}
		if len(p.families) == 0 {
			return []netip.Addr{address}
		}
		if i := slices.Index(missing, family); i >= 0 {
			addresses, missing = append(addresses, address), slices.Delete(missing, i, i+1)
		}
	}
	return addresses
}
