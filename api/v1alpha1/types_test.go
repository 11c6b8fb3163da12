package v1alpha1_test

import (
	"io/fs"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestEveryCRDHasARegisteredTypeWithConditions(t *testing.T) {
	scheme := runtime.NewScheme()
	program.Must(t, v1alpha1.AddToScheme(scheme))
	paths, err := fs.Glob(api.CRDs, "crds/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no CRD: %v", err)
	}
	for _, path := range paths {
		text, err := api.CRDs.ReadFile(path)
		program.Must(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		program.Must(t, yaml.Unmarshal(text, &crd))
		if !scheme.Recognizes(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.ListKind)) {
			t.Errorf("%s is not registered", crd.Spec.Names.ListKind)
		}
		object, err := scheme.New(v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind))
		program.Must(t, err)
		program.Must(t, yaml.Unmarshal([]byte("status: {conditions: [{type: Ready}]}"), object))
		typed, ok := object.(interface{ GetConditions() []metav1.Condition })
		if !ok || len(typed.GetConditions()) != 1 {
			t.Errorf("%s does not return its conditions", crd.Spec.Names.Kind)
		}
	}
}

func TestIngressControllerNames(t *testing.T) {
	controller := v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "lan"}}
	names := func() [3]string {
		return [3]string{controller.ClassName(), controller.WorkloadName(), controller.ServiceName()}
	}
	if got, want := names(), [3]string{"lan", "portico-lan", "portico-lan"}; got != want {
		t.Errorf("by default: got %v, want %v", got, want)
	}
	controller.Spec.ClassName, controller.Spec.Publish.ServiceName = "nginx", "edge"
	if got, want := names(), [3]string{"nginx", "portico-lan", "edge"}; got != want {
		t.Errorf("from the spec: got %v, want %v", got, want)
	}
}

func TestRouterSpec(t *testing.T) {
	for text, usesPackages := range map[string]bool{
		"{pfsense: {url: fw}}":              false,
		"{opnsense: {url: fw}}":             false,
		"{pfsense: {url: fw}, haproxy: {}}": true,
		"{pfsense: {url: fw}, bgp: {}}":     true,
	} {
		var spec v1alpha1.RouterSpec
		program.Must(t, yaml.UnmarshalStrict([]byte(text), &spec))
		if spec.UsesPackages() != usesPackages || spec.Endpoint().URL != "fw" {
			t.Errorf("%s: UsesPackages is %v and the endpoint %+v", text, spec.UsesPackages(), spec.Endpoint())
		}
	}
}
