package istio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/service"
)

// front is the Services in front of a Gateway's pods. Pods are never read, so those are the Services whose selector has all of the Gateway's.
type front []*service.Service

func (g *Gateway) frontIn(c source.Claimer) (found front) {
	if len(g.Selector) == 0 {
		return nil
	}
	for _, one := range c.Members(source.SelectorRef(object.Service, g.Selector[0], g.Selector[1])) { // Whatever has all of the labels has the first.
		if candidate := one.(*service.Service); candidate.Selector.Includes(g.Selector) {
			found = append(found, candidate)
		}
	}
	return found
}

func (g *Gateway) frontAmong(all []source.Inspected) (found front) {
	for _, one := range all {
		if candidate := one.Object.(*service.Service); len(g.Selector) > 0 && candidate.Selector.Includes(g.Selector) {
			found = append(found, candidate)
		}
	}
	return found
}

// home returns the namespace of the Gateway's pods: its own if that has such a Service, or else the only one that has.
// Anyone can give a Service that selector, so of several none is trusted.
func (g *Gateway) home(all front) (string, error) {
	var namespaces []string
	for _, one := range all {
		namespaces = append(namespaces, one.Ref.Namespace)
	}
	switch namespaces = source.Distinct(namespaces); {
	case slices.Contains(namespaces, g.Ref.Namespace):
		return g.Ref.Namespace, nil
	case len(namespaces) == 0:
		return "", errors.New("no Service has its selector")
	case len(namespaces) > 1:
		return "", fmt.Errorf("the namespaces %s and %s both have a Service with its selector", namespaces[0], namespaces[1])
	}
	return namespaces[0], nil
}

// addresses returns those of the Services at the Gateway's home, which must agree: one may be public and another internal.
func (g *Gateway) addresses(all front, targets func(source.Pairs, []string) []string) (found []string, err error) {
	home, err := g.home(all)
	var first *service.Service
	for _, one := range all {
		own := source.Distinct(targets(one.Annotations, one.Outside()))
		switch {
		case one.Ref.Namespace != home || (len(own) == 0 && one.Type != "LoadBalancer"):
		case first == nil:
			first, found = one, own
		case !slices.Equal(own, found):
			return nil, fmt.Errorf("%s and %s have its selector, and different addresses", first.Ref, one.Ref)
		}
	}
	if err == nil && first == nil {
		err = errors.New("no Service with its selector is a load balancer or has external IPs")
	}
	return found, err
}

// targets returns where the names on a Gateway point. The annotations of a VirtualService have the last word.
func (g *Gateway) targets(c source.Claimer, last source.Pairs) []string {
	var addresses []string
	var err error
	switch named, _ := g.Annotations.Find("ingress"); {
	case !c.Selection().StatusOnly && len(g.Annotations.List("target"))+len(last.List("target")) > 0:
	case named.Value != "" && !c.Selection().StatusOnly:
		ref := g.ingressRef(named.Value)
		if found, exists := c.Get(ref).(*ingress.Ingress); exists {
			addresses = found.Addresses
		} else {
			err = fmt.Errorf("%s names %s, which does not exist", named.Key, ref)
		}
	default:
		addresses, err = g.addresses(g.frontIn(c), c.Targets)
	}
	if err != nil {
		c.LacksTarget(fmt.Errorf("the address of %s is not known: %w; mend that, or annotate the Gateway with %starget", g.Ref, err, source.OwnPrefix))
	}
	return c.Targets(last, c.Targets(g.Annotations, addresses))
}

func (g *Gateway) ingressRef(written string) object.Ref {
	namespace, name, qualified := strings.Cut(written, "/")
	if !qualified {
		namespace, name = "", written
	}
	return object.Ref{Kind: object.Ingress, Namespace: cmp.Or(namespace, g.Ref.Namespace), Name: name}
}
