package keys

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/source"
)

// overrider returns the annotation of the same object that takes a key's place for every DNSTarget, if there is one.
func (r *Readers) overrider(one source.Object, key Key) (other string, ok bool) {
	annotations := one.Metadata().Annotations
	switch key.Name {
	case "controller", "enabled":
		_, stated := annotations.StatedConsent()
		return stated.Key, stated.Key != "" && stated.Key != source.OwnPrefix+key.Name && !strings.HasSuffix(stated.Key, "/enabled")
	case "hostname":
		return hostnameSource(one)
	case "access", "endpoints-type":
		target, _ := annotations.Find("target")
		return target.Key, len(source.SplitValues(target.Value)) > 0 && !r.statusOnly
	case "target":
		return r.replacedFamilies(annotations)
	}
	return "", false
}

func hostnameSource(one source.Object) (other string, ok bool) {
	for _, name := range []string{"ingress-hostname-source", "gateway-hostname-source"} {
		key, _ := Lookup(name)
		if found, _ := one.Metadata().Annotations.Find(name); key.On.has(one) && strings.EqualFold(found.Value, "defined-hosts-only") {
			return found.Key, true
		}
	}
	return "", false
}

// replacedFamilies finds target-ipv4 or target-ipv6 where they leave none of target's items.
func (r *Readers) replacedFamilies(annotations source.Pairs) (other string, ok bool) {
	for _, target := range annotations.List("target") {
		families := []source.Family{source.FamilyOf(target)}
		if families[0] == "" && !r.prefersAlias {
			families = []source.Family{source.IPv4, source.IPv6} // An alias gives way to any address.
		}
		i := slices.IndexFunc(families, func(family source.Family) bool { return family != "" && len(annotations.FamilyTargets(family)) > 0 })
		if i < 0 {
			return "", false
		}
		other = families[i].Key()
	}
	return other, other != ""
}
