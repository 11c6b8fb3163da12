package haproxy

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/item"
)

// serverTemplate is one static server, or the fields that the servers of a Service share.
type serverTemplate struct {
	row     item.Row
	service object.Ref
	// port is a number or a name.
	port string
}

// servers returns those of a backend. Where a Service or a node gives no address, the last servers stay.
func (b *builder) servers(backend declaration) []item.Row {
	var servers []item.Row
	complete := true
	for _, template := range backend.servers {
		if template.service.Name == "" {
			servers = append(servers, template.row)
			continue
		}
		found, err := b.follow(template)
		if err != nil {
			b.Report(backend.Object, backend.String(), item.NoAddress, "%s: %v. The backend keeps its last servers", template.service, err)
			complete = false
		}
		servers = append(servers, found...)
	}
	stored := b.Firewall.Items[backend.Key]
	// Another namespace gets none of them, or a missing Service would make its takeover look like a move.
	if complete || stored == nil || stored.Ownership == item.Foreign || (stored.Ownership == item.Own && stored.Holder.Namespace != backend.Object.Namespace) {
		return servers
	}
	// The stored servers keep their order too, so that a Service that cannot be read causes no write.
	var merged []item.Row
	for _, last := range stored.Row[serversTable].Rows {
		if i := slices.IndexFunc(servers, func(server item.Row) bool { return server.Text("name") == last.Text("name") }); i >= 0 {
			last = servers[i]
			servers = slices.Delete(servers, i, i+1)
		}
		merged = append(merged, last)
	}
	return append(merged, servers...)
}

// follow returns the servers of a Service, or some of them with an error.
func (b *builder) follow(template serverTemplate) (servers []item.Row, err error) {
	service := b.Objects.Services[template.service]
	switch {
	case b.Objects.Unknown[object.Service] != "":
		return nil, errors.New("the Services cannot be read")
	case service == nil:
		return nil, errors.New("it does not exist; create it, or correct serviceName and serviceNamespace")
	case service.Type != corev1.ServiceTypeLoadBalancer && service.Type != corev1.ServiceTypeNodePort:
		return nil, errors.New("the firewall cannot reach it; give it the type LoadBalancer or NodePort")
	}
	index := slices.IndexFunc(service.Ports, func(port corev1.ServicePort) bool {
		return (port.Name == template.port || strconv.Itoa(int(port.Port)) == template.port) && (port.Protocol == "" || port.Protocol == corev1.ProtocolTCP)
	})
	if index < 0 {
		return nil, fmt.Errorf("it has no TCP port %.80q; correct servicePort", template.port)
	}
	add := func(name, address string, port int32) {
		if parsed, parseErr := netip.ParseAddr(address); parseErr != nil || parsed.Zone() != "" || port == 0 {
			err = fmt.Errorf("%s has no address and port yet", name)
			return
		}
		server := maps.Clone(template.row)
		maps.Copy(server, item.RowOf(map[string]string{"name": name, "address": address, "port": strconv.Itoa(int(port))}))
		servers = append(servers, server)
	}
	switch {
	case service.Type == corev1.ServiceTypeLoadBalancer:
		add(service.Ref.Name, service.Address, service.Ports[index].Port)
	case len(b.Objects.Nodes) == 0:
		return nil, errors.New("no node is known")
	default:
		for _, node := range b.Objects.Nodes {
			add(node.Ref.Name, append(slices.Clip(node.InternalIPs), "")[0], service.Ports[index].NodePort)
		}
		slices.SortFunc(servers, func(a, b item.Row) int { return strings.Compare(a.Text("name"), b.Text("name")) })
	}
	return servers, err
}
