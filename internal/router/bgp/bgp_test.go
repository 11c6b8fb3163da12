package bgp_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/bgp"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/node"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// scenario is one element of a file in testdata. The firewall has the peer group metallb, and somebody's neighbour 192.0.2.254.
type scenario struct {
	Name     string
	Spec     v1alpha1.RouterBGP
	Password string
	Nodes    []struct {
		Name, Rejected string
		IPs            []string
		Labels         source.Pairs
		Cordoned       bool
	}
}

func (s scenario) decide() (*item.Desired, error) {
	peering, err := bgp.Compile(&s.Spec, s.Password)
	if err != nil {
		return nil, err
	}
	firewall := item.Firewall{Items: map[item.Key]*item.Stored{
		{Kind: item.Neighbor, Name: "metallb"}: {}, {Kind: item.Neighbor, Name: "192.0.2.254"}: {},
	}}
	var nodes []*node.Node
	rejected := map[object.Ref]string{}
	for _, written := range s.Nodes {
		one := &node.Node{InternalIPs: written.IPs, Cordoned: written.Cordoned}
		one.Ref, one.Labels = object.Ref{Kind: object.Node, Name: written.Name}, written.Labels
		nodes = append(nodes, one)
		if written.Rejected != "" {
			rejected[one.Ref] = written.Rejected
		}
	}
	desired := &item.Desired{}
	peering.Build(nodes, firewall, rejected, desired)
	return desired, peering.Check(firewall)
}

func TestDesiredNeighbours(t *testing.T) {
	golden.EachYAML(t, "testdata/*.yaml", func(t *testing.T, scenarios []scenario) string {
		var out strings.Builder
		for _, s := range scenarios {
			fmt.Fprintf(&out, "# %s\n", s.Name)
			desired, err := s.decide()
			if err != nil {
				fmt.Fprintf(&out, "error: %v\n", err)
				continue
			}
			for _, wanted := range desired.Items {
				row, err := json.Marshal(wanted.Row)
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&out, "%s for %s: %s\n", wanted.Key, wanted.Object, row)
			}
			for _, problem := range desired.Problems {
				fmt.Fprintf(&out, "! %s %s %q: %s\n", problem.Reason, problem.Object, problem.Name, problem.Message)
			}
			for _, holder := range slices.SortedFunc(maps.Keys(desired.Kept), object.Ref.Compare) {
				fmt.Fprintf(&out, "%s keeps its stored items\n", holder)
			}
		}
		return out.String()
	})
}
