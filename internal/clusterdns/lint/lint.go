// Package lint finds the Corefiles of a cluster or of manifests, and checks each where it runs.
package lint

import (
	"context"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/coredns"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/observe"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// UsualName is that of CoreDNS's ConfigMap on most platforms.
const UsualName = "coredns"

var usualNames = []string{UsualName, "rke2-coredns-rke2-coredns"}

// UsualPlaces returns the ConfigMaps in which platforms keep the Corefile.
func UsualPlaces() []client.ObjectKey {
	var places []client.ObjectKey
	for _, name := range usualNames {
		places = append(places, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name})
	}
	return places
}

// Subject is one ConfigMap's CoreDNS.
type Subject struct {
	Place client.ObjectKey
	// Owners are the ClusterDNS objects that name the ConfigMap.
	Owners []*v1alpha1.ClusterDNS
	// Installation is nil if Err says why it is unknown.
	Installation *coredns.Installation
	Err          error
}

// Read reads the ConfigMaps at those places, and those that the owners name.
func Read(ctx context.Context, reader client.Reader, places []client.ObjectKey, owners []*v1alpha1.ClusterDNS) []*Subject {
	var subjects []*Subject
	at := func(place client.ObjectKey) *Subject {
		if i := slices.IndexFunc(subjects, func(s *Subject) bool { return s.Place == place }); i >= 0 {
			return subjects[i]
		}
		s := &Subject{Place: place}
		s.Installation, s.Err = observe.CoreDNS(ctx, reader, place.Namespace, place.Name)
		subjects = append(subjects, s)
		return s
	}
	for _, place := range places {
		at(place)
	}
	for _, owner := range owners {
		s := at(client.ObjectKey{Namespace: owner.Spec.ConfigMap.Namespace, Name: owner.Spec.ConfigMap.Name})
		s.Owners = append(s.Owners, owner)
	}
	return subjects
}

// Finding is a fault in one object. Its line counts from the start of Key.
type Finding struct {
	corefile.Finding

	Object object.Ref
	// Key is a ConfigMap's key, or a ClusterDNS's field.
	Key string
}

// Options adds to what a Subject knows.
type Options struct {
	// Files says that the objects are manifests: not all that there is, and not yet in force.
	Files bool
	// Adjust, if set, completes the context of each check.
	Adjust func(*corefile.Context)
}

// Check returns the findings but for the warnings that an owner accepts, and whether there was anything to check.
func (s *Subject) Check(options Options) (findings []Finding, checked bool) {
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
		add(configMap, coredns.CorefileKey, corefile.Check(text, c))
	case options.Files && found.Custom != nil && s.Place.Name == UsualName:
		configMap.Name = coredns.CustomConfigMap
		add(configMap, "", corefile.CheckCustom(found.Custom.Data))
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
		text, has = configMap.Data[coredns.CorefileKey]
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
