package model

import "strings"

func (z *Zone) impliedKind(g gain) *Violation {
	kind := g.claim.Kind
	implied := (z.PicksGateways && strings.HasSuffix(kind, "Route")) || (z.PicksClasses && strings.HasPrefix(kind, "Ingress"))
	if (z.PicksGateways || z.PicksClasses) && !implied {
		return g.breaks(ImpliedKinds, "it is a "+kind)
	}
	return nil
}

func (z *Zone) clusterIP(g gain) *Violation {
	if g.claim.ClusterIP && g.claim.Annotations["portico.dev/hostname"] != g.Host {
		return g.breaks(ClusterIPs, "no annotation of Portico's asks for it")
	}
	return nil
}

func (z *Zone) targetAnnotation(g gain) *Violation {
	family := "portico.dev/target-ipv4"
	if strings.Contains(g.Address, ":") {
		family = "portico.dev/target-ipv6"
	}
	for _, key := range []string{family, "portico.dev/target"} { // The first that is present has the last word.
		if target, present := g.claim.Annotations[key]; target == g.Address {
			return nil
		} else if present {
			return g.breaks(TargetAnnotations, key+" is "+target)
		}
	}
	return nil
}
