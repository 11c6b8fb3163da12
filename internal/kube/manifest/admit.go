package manifest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/portico-k8s/portico/internal/remote/redact"
)

// admit does to content what the API server does on a create with strict field validation,
// except that it keeps the status and the metadata that a server once filled in.
func admit(gvk schema.GroupVersionKind, content map[string]any) error {
	kind, err := schemaOf(gvk)
	if err != nil {
		return err
	}
	if status, ok := content["status"]; ok {
		delete(content, "status")
		defer func() { content["status"] = status }()
	}

	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return fmt.Errorf("metadata: %w", err)
	}
	meta.Namespace = "" // Helm and kustomize stamp one on everything, and the server drops it from a cluster-scoped kind.
	if err := objectmeta.SetObjectMeta(content, meta); err != nil {
		return fmt.Errorf("metadata: %w", err)
	}
	unknown = append(unknown, pruning.PruneWithOptions(content, kind.structural, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(content, kind.structural)
	defaulting.Default(content, kind.structural)

	var faults []string
	for _, path := range unknown {
		faults = append(faults, fmt.Sprintf("unknown field %q (check its spelling and indentation)", redact.URLs(path)))
	}
	if len(faults) == 0 { // What else is wrong usually follows from the typo.
		for _, fault := range kind.validate(meta, content) {
			faults = append(faults, describe(fault))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults) // The validators walk maps, and the same file should give the same error.
	return errors.New(strings.Join(slices.Compact(faults), "; "))
}

func (k *kindSchema) validate(meta *metav1.ObjectMeta, content map[string]any) field.ErrorList {
	faults := slices.Concat(
		metavalidation.ValidateObjectMeta(meta, false, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, content, k.openAPI),
		listtype.ValidateListSetsAndMaps(nil, k.structural, content),
	)
	if slices.ContainsFunc(faults, blocksRules) {
		return faults
	}
	broken, _ := k.rules.Validate(context.Background(), nil, k.structural, content, nil, celconfig.RuntimeCELCostBudget)
	return append(faults, broken...)
}

// blocksRules reports a fault in the shape that CEL rules take for granted. The API server skips them too.
func blocksRules(fault *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeRequired, field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}, fault.Type)
}

// describe leaves out a value that may hold a credential, as a URL with a password or a token does.
func describe(fault *field.Error) string {
	if text, ok := fault.BadValue.(string); ok && (strings.ContainsAny(text, "@?") || strings.HasSuffix(fault.Field, ".url")) {
		fault.BadValue = field.OmitValueType{}
	}
	return redact.URLs(strings.TrimPrefix(fault.Error(), "<nil>: ")) // A rule on the whole object has no field.
}
