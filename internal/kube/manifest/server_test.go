//go:build integration

package manifest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
)

func TestVerdictAndDefaultsAreTheAPIServers(t *testing.T) {
	server := cluster.Start(t)
	// create converts the text with kubectl's library, not with the code under test.
	create := func(text string) (*unstructured.Unstructured, error) {
		stored := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(text), stored))
		return stored, server.Client.Create(t.Context(), stored, client.DryRunAll, client.FieldValidation("Strict"))
	}
	for _, text := range accepted {
		want, serverErr := create(text)
		got := &unstructured.Unstructured{}
		if err := decodeText(text, got); err != nil || serverErr != nil {
			t.Errorf("%s\nthe server says %v\nRead says %v", text, serverErr, err)
			continue
		}
		for _, filledIn := range []string{"uid", "creationTimestamp", "generation", "managedFields"} {
			unstructured.RemoveNestedField(want.Object, "metadata", filledIn)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n-server +Read:\n%s", text, diff)
		}
	}
	for _, text := range refused {
		_, serverErr := create(text)
		set := readText(text)
		refusedThere := apierrors.IsInvalid(serverErr) || apierrors.IsBadRequest(serverErr)
		if !refusedThere || len(set.Errors) != 1 || len(set.Objects) != 0 {
			t.Errorf("%s\nthe server says %v\nRead says %v", text, serverErr, set.Errors)
			continue
		}
		if apierrors.IsInvalid(serverErr) {
			status, _ := errors.AsType[*apierrors.StatusError](serverErr)
			for _, cause := range status.Status().Details.Causes {
				if cause.Field != "<nil>" && !strings.Contains(set.Errors[0].Error(), cause.Field) {
					t.Errorf("%s\nthe server blames %s\nRead says %v", text, cause.Field, set.Errors[0])
				}
			}
		}
	}
}
