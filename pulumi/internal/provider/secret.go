package provider

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// secret is a Kubernetes Secret, so that a program needs no second provider for a Router's login.
type secret struct {
	objectType
	mutable
}

func newSecret() secret {
	return secret{objectType: objectType{resource: corev1.SchemeGroupVersion.WithResource("secrets"), kind: "Secret", body: func(inputs fields) fields {
		data := fields{}
		for key := range at[fields](inputs, "data") {
			data[key] = base64.StdEncoding.EncodeToString([]byte(at[string](inputs, "data", key)))
		}
		return fields{"data": data}
	}}}
}

func (secret) identity() []string { return []string{"namespace", "name"} }

func (secret) complete(inputs fields) {
	fillIn(inputs, fields{"namespace": defaultNamespace, "data": fields{}, "labels": fields{}, "annotations": fields{}})
}

func (secret) validate(inputs fields) error {
	faults := []error{checkNamespace(inputs)}
	if reasons := validation.IsDNS1123Subdomain(at[string](inputs, "name")); len(reasons) > 0 {
		faults = append(faults, fmt.Errorf("name: %s", strings.Join(reasons, "; ")))
	}
	for key, value := range at[fields](inputs, "data") {
		if _, isText := value.(string); !isText {
			faults = append(faults, fmt.Errorf("data.%s must be text; quote it", key))
		}
	}
	return errors.Join(faults...)
}

func checkNamespace(inputs fields) error {
	if reasons := validation.IsDNS1123Label(at[string](inputs, "namespace")); len(reasons) > 0 {
		return fmt.Errorf("namespace: %s", strings.Join(reasons, "; "))
	}
	return nil
}

func (secret) excludes(_, _ fields) bool { return false }

func (secret) checkReplacement(context.Context, *call, fields, fields) error { return nil }

func (s secret) create(ctx context.Context, c *call, inputs fields) (fields, error) {
	return observeSecret(s.post(ctx, c, inputs))
}

func (s secret) update(ctx context.Context, c *call, before, after fields) (fields, error) {
	return observeSecret(s.patch(ctx, c, before, after))
}

func (s secret) read(ctx context.Context, c *call, inputs fields) (fields, error) {
	completed := clone(inputs)
	s.complete(completed)
	live, err := s.get(ctx, c, completed)
	if live == nil {
		return nil, err
	}
	followMetadata(inputs, live)
	fillIn(inputs, fields{"data": clone(at[fields](live.Object, "data"))}) // An import takes every key.
	data := map[string]string{}
	for key := range at[fields](inputs, "data") {
		encoded, present := at[any](live.Object, "data", key).(string)
		if text, err := base64.StdEncoding.DecodeString(encoded); err != nil || !utf8.Valid(text) {
			return nil, fmt.Errorf("the key %s of %s is not text, and Pulumi can hold only text", key, s.title(inputs))
		} else if present {
			data[key] = string(text)
		}
	}
	follow(inputs, "data", data)
	return observeSecret(live, nil)
}

func observeSecret(live *unstructured.Unstructured, err error) (fields, error) {
	if err != nil {
		return nil, err
	}
	return fields{"uid": string(live.GetUID())}, nil
}
