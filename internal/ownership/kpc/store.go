// Package kpc reads what an installation of kubernetes-pfsense-controller has made, and whether it still runs.
package kpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// The ids of kpc's plugins, which are keys in its configuration and in its store.
const (
	PluginServices     = "pfsense-dns-services"
	PluginIngresses    = "pfsense-dns-ingresses"
	PluginAliases      = "pfsense-dns-haproxy-ingress-proxy"
	PluginDeclarative  = "haproxy-declarative"
	PluginIngressProxy = "haproxy-ingress-proxy"
	PluginBGP          = "metallb"
)

// Description is what kpc writes on its rows, aliases and frontends, in every cluster alike.
const Description = "created by kpc - do not edit"

// Resource is the object for which kpc made something. A node has no namespace.
type Resource struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Store is kpc's only record of what it owns on the firewall. Names are spelled as kpc wrote them.
type Store struct {
	// ServiceHosts and IngressHosts are host overrides, by name.
	ServiceHosts, IngressHosts map[string]Resource
	// Aliases holds, for each hand-made host override, the aliases that kpc gave it.
	Aliases map[string][]string
	// DeclaredBackends and DeclaredFrontends are HAProxy's items, by name, with their ConfigMaps.
	DeclaredBackends, DeclaredFrontends map[string]Resource
	// IngressFrontends are HAProxy's shared frontends, by name.
	IngressFrontends map[string]Resource
	// FRRNeighbors and OpenBGPDNeighbors are keyed by their description, kpc-ADDRESS.
	FRRNeighbors, OpenBGPDNeighbors map[string]Resource
}

// ParseStore reads the data of the store's ConfigMap. A plugin that never ran has no key there.
func ParseStore(data map[string]string) (*Store, error) {
	var failures []error
	resources := func(plugin string, path ...string) map[string]Resource {
		items, err := mapAt[struct{ Resource Resource }](data, plugin, path...)
		failures = append(failures, err)
		byName := map[string]Resource{}
		for name, item := range items {
			byName[name] = item.Resource
		}
		return byName
	}
	aliases, err := mapAt[[]string](data, PluginAliases, "managed_hosts")
	store := &Store{
		ServiceHosts:      resources(PluginServices, "managed_hosts"),
		IngressHosts:      resources(PluginIngresses, "managed_hosts"),
		Aliases:           aliases,
		DeclaredBackends:  resources(PluginDeclarative, "managed_backends"),
		DeclaredFrontends: resources(PluginDeclarative, "managed_frontends"),
		IngressFrontends:  resources(PluginIngressProxy, "managed_frontends"),
		FRRNeighbors:      resources(PluginBGP, "frr", "managed_neighbors"),
		OpenBGPDNeighbors: resources(PluginBGP, "openbgp", "managed_neighbors"),
	}
	for _, err := range append(failures, err) {
		if err != nil {
			return nil, err
		}
	}
	return store, nil
}

// mapAt returns the map at a path in one plugin's JSON.
func mapAt[T any](data map[string]string, plugin string, path ...string) (map[string]T, error) {
	text, present := data[plugin]
	raw := json.RawMessage(text)
	var err error
	for _, key := range path {
		if present && err == nil {
			var level map[string]json.RawMessage
			level, err = decodeMap[json.RawMessage](raw)
			raw, present = level[key]
		}
	}
	items := map[string]T{}
	if present && err == nil {
		items, err = decodeMap[T](raw)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("it has an unexpected %s", wrong.Value)
	}
	if err != nil {
		return nil, fmt.Errorf("the key %s is not the JSON that kpc writes: %w", plugin, err)
	}
	return items, nil
}

// decodeMap also takes [], which is how PHP writes an empty map.
func decodeMap[T any](raw json.RawMessage) (map[string]T, error) {
	items := map[string]T{}
	if string(bytes.Join(bytes.Fields(raw), nil)) == "[]" {
		return items, nil
	}
	err := json.Unmarshal(raw, &items)
	return items, err
}
