package routing_test

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func read(t *testing.T, path string) (classes routing.Classes, ingresses []*networkingv1.Ingress) {
	t.Helper()
	set := manifest.Read([]string{path}, nil)
	if len(set.Errors) > 0 {
		t.Fatal(set.Errors)
	}
	for _, object := range set.Objects {
		var into runtime.Object
		switch object.GVK.Kind {
		case "IngressClass":
			class := &networkingv1.IngressClass{}
			into, classes.IngressClasses = class, append(classes.IngressClasses, class)
		case "IngressController":
			controller := &v1alpha1.IngressController{}
			into, classes.Controllers = controller, append(classes.Controllers, controller)
		default:
			ingress := &networkingv1.Ingress{}
			into, ingresses = ingress, append(ingresses, ingress)
		}
		if err := object.Decode(into); err != nil {
			t.Fatal(err)
		}
	}
	classes.FromFiles = true
	return classes, ingresses
}

func describe(c routing.Controller) string {
	return fmt.Sprintf("class=%q managed=%t software=%q engine=%q guessed=%t retired=%t readsNginx=%s",
		c.ClassName, c.Managed != nil, c.Software(), c.Engine.Name, c.Guessed, c.Retired(), c.ReadsNginx())
}

func TestControllerOf(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		classes, ingresses := read(t, input)
		var got strings.Builder
		fmt.Fprintln(&got, "default classes:", classes.Defaults())
		for _, controller := range classes.All() {
			fmt.Fprintln(&got, "controller:", describe(controller))
		}
		for _, ingress := range ingresses {
			fmt.Fprintf(&got, "\n%s\n", ingress.Name)
			line := func(present bool, words ...any) {
				if present {
					fmt.Fprintln(&got, append([]any{" "}, words...)...)
				}
			}
			controller := classes.ControllerOf(ingress)
			line(true, describe(controller))
			line(routing.ClassByAnnotation(ingress), "class by annotation")
			if controller.NotWatchedBy != nil {
				line(true, "not watched by", controller.NotWatchedBy.Name)
			}
			nginx := controller.NginxAnnotations(ingress)
			line(len(nginx.Aliases) > 0, "aliases", nginx.Aliases)
			line(nginx.Canary, "canary")
			line(nginx.PassesTLS, "passes TLS")
			line(nginx.Redirect != "", "redirects to", nginx.Redirect)
			for _, pathType := range []networkingv1.PathType{"Exact", "Prefix", "ImplementationSpecific"} {
				line(nginx.IsRegex(pathType, "/app"), pathType, "/app is a regular expression")
			}
			ignored := controller.IgnoredAccessControls(ingress)
			line(len(ignored) > 0, "ignores", ignored)
			successor, ignored := controller.IgnoredBySuccessor(ingress)
			line(len(ignored) > 0, successor.Title, "would ignore", ignored)
		}
		return got.String()
	})
}

func TestInAClusterOnlyTheStatusCounts(t *testing.T) {
	controller := &v1alpha1.IngressController{
		ObjectMeta: metav1.ObjectMeta{Name: "public"},
		Spec:       v1alpha1.IngressControllerSpec{Engine: v1alpha1.EngineIngressNGINX, DefaultClass: true},
	}
	classes, named, classless := routing.Classes{Controllers: []*v1alpha1.IngressController{controller}}, ingress("a", "public"), ingress("b", "")
	if classes.ControllerOf(&named).Managed != nil || classes.Managed(controller).ReadsNginx() != routing.Unknown {
		t.Error("an IngressController without a status serves nothing yet")
	}
	controller.Status.Serving = v1alpha1.IngressServing{Engine: v1alpha1.EngineIngressNGINX, ClassName: "public", NginxAnnotations: true}
	if classes.ControllerOf(&named).Managed != controller || classes.ControllerOf(&classless).Managed != nil {
		t.Error("it must serve the Ingress of its class, and not the stored one without a class")
	}
}

func TestNginxAliasesNeedNoClass(t *testing.T) {
	subject := ingress("a", "other", routing.NginxPrefix+"server-alias", "alias.example")
	subject.Spec.Rules = []networkingv1.IngressRule{{Host: "app.example"}}
	if got := routing.NginxAliases(&subject); len(got) != 1 || got[0] != (routing.Alias{Name: "alias.example", Of: "app.example"}) {
		t.Errorf("got %v", got)
	}
}
