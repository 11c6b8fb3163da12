package manifest

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/api/v1alpha1"
)

// CRDs returns a fresh copy of Portico's CustomResourceDefinitions.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	paths, err := fs.Glob(api.CRDs, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(paths))
	for i, path := range paths {
		text, err := api.CRDs.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &crds[i])
		}
		if err != nil {
			return nil, fmt.Errorf("embedded %s: %w", path, err)
		}
	}
	return crds, nil
}

// isOurs also claims near misses, which would otherwise pass for another project's kinds and be
// ignored: the group in capitals, or with no version, which parses as a version with no group.
func isOurs(gvk schema.GroupVersionKind) bool {
	group := v1alpha1.GroupVersion.Group
	return strings.EqualFold(gvk.Group, group) || strings.EqualFold(gvk.Version, group)
}

// kindSchema is what the API server builds for one version of a CRD.
type kindSchema struct {
	structural *structuralschema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// schemas compiles a kind's CEL rules only when the first object of that kind is read.
var schemas = sync.OnceValues(func() (map[schema.GroupVersionKind]func() (*kindSchema, error), error) {
	crds, err := CRDs()
	byKind := map[schema.GroupVersionKind]func() (*kindSchema, error){}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			byKind[gvk] = sync.OnceValues(func() (*kindSchema, error) { return compile(version.Schema.OpenAPIV3Schema) })
		}
	}
	return byKind, err
})

func schemaOf(gvk schema.GroupVersionKind) (*kindSchema, error) {
	byKind, err := schemas()
	if err != nil {
		return nil, err
	}
	if compiled, ok := byKind[gvk]; ok {
		return compiled()
	}
	var known []string
	for gvk := range byKind {
		known = append(known, gvk.GroupVersion().String()+" "+gvk.Kind)
	}
	slices.Sort(known)
	return nil, fmt.Errorf("there is no kind %s in %s; this release has %s", gvk.Kind, gvk.GroupVersion(), strings.Join(known, ", "))
}

func compile(source *apiextensionsv1.JSONSchemaProps) (*kindSchema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &kindSchema{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, nil
}
