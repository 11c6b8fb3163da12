package plan

import (
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// UsualName is that of CoreDNS's ConfigMap on most platforms.
const UsualName = "coredns"

var usualNames = []string{UsualName, "rke2-coredns-rke2-coredns"}

// UsualPlaces returns the ConfigMaps in which platforms keep the Corefile.
func UsualPlaces() []types.NamespacedName {
	var places []types.NamespacedName
	for _, name := range usualNames {
		places = append(places, types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: name})
	}
	return places
}

// Subject is the CoreDNS of one ConfigMap, to be checked as it is.
type Subject struct {
	Place types.NamespacedName
	// Owners are the ClusterDNS objects that name the ConfigMap.
	Owners []*v1alpha1.ClusterDNS
	// Installation is nil if Err says why it is unknown.
	Installation *Installation
	Err          error
	// NodeLocal is read only if there are Owners.
	NodeLocal NodeLocal
}

// Finding is a fault in one object. Its line counts from the start of Key.
type Finding struct {
	corefile.Finding

	Object object.Ref
	// Key is a ConfigMap's key, or a ClusterDNS's field.
	Key string
}

// CheckOptions adds to what a Subject knows.
type CheckOptions struct {
	// Files says that the objects are manifests: not all that there is, and not yet in force.
	Files bool
	// Adjust, if set, completes the context of each check.
	Adjust func(*corefile.Context)
}

// Check returns the findings but for the warnings that an owner accepts, and whether there was anything to check.
func (s *Subject) Check(options CheckOptions) (findings []Finding, checked bool) {
	found, c := s.Installation, s.Installation.Context()
	if options.Adjust != nil {
		options.Adjust(&c)
	}
	var accepted []corefile.Code
	for _, owner := range s.Owners {
		for _, code := range owner.Spec.AcceptWarnings {
			accepted = append(accepted, corefile.Code(code))
		}
	}
	add := func(ref object.Ref, key string, all []corefile.Finding) {
		checked = true
		for _, f := range corefile.Blocking(all, accepted) {
			if located := s.locate(Finding{f, ref, key}); !slices.Contains(findings, located) {
				findings = append(findings, located)
			}
		}
	}
	configMap := object.Ref{Kind: object.ConfigMap, Namespace: s.Place.Namespace, Name: s.Place.Name}
	switch text, has := s.text(); {
	case has:
		if !slices.Contains(usualNames, s.Place.Name) && len(s.Owners) == 0 {
			c.Previous = text // It need not be the cluster's DNS, so no plugin is taken for granted.
		}
		add(configMap, CorefileKey, corefile.Check(text, c))
	case options.Files && found.Custom != nil && s.Place.Name == UsualName:
		configMap.Name = corefile.CustomConfigMap
		add(configMap, "", corefile.CheckCustom(found.Custom.Data, c.Version))
	}
	c.Previous = found.Corefile()
	for _, owner := range s.Owners {
		// In a cluster, the operator's verdict is in the status.
		if options.Files && owner.Spec.Corefile != "" {
			add(object.Ref{Kind: object.ClusterDNS, Name: owner.Name}, "spec.corefile", corefile.Check(owner.Spec.Corefile, c))
		}
	}
	return findings, checked
}

func (s *Subject) text() (text string, has bool) {
	if configMap := s.Installation.ConfigMap; configMap != nil {
		text, has = configMap.Data[CorefileKey]
	}
	return text, has
}

// locate gives a fault in an imported file to the key that holds it.
func (s *Subject) locate(f Finding) Finding {
	if f.File == "" {
		return f
	}
	f.Object, f.Key = object.Ref{Kind: object.ConfigMap, Namespace: s.Place.Namespace, Name: s.Place.Name}, path.Base(f.File)
	if custom := s.Installation.Custom; custom != nil && custom.Data[f.Key] != "" {
		f.Object.Name = custom.Name
	}
	f.File = ""
	return f
}

// Place says where in its object the fault is, such as "Corefile, line 3".
func (f Finding) Place() string {
	f.File = f.Key
	return f.Finding.Place()
}
