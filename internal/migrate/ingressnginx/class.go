package ingressnginx

import (
	"context"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

const (
	classFlag     = "ingress-class"
	maxNameLength = 55
)

// readClass chooses the IngressClass to take over, and returns it if it exists.
func (t *translation) readClass(ctx context.Context) *networkingv1.IngressClass {
	controller, byName := t.take("controller-class", nginx.DefaultController), t.takeSwitch("ingress-class-by-name", false)
	t.legacyClass = t.take(classFlag, nginx.DefaultClass)
	var classes networkingv1.IngressClassList
	if err := t.reader.List(ctx, &classes); err != nil {
		t.fail("Could not list IngressClasses: %v.", err)
		return nil
	}
	served := slices.DeleteFunc(slices.Clone(classes.Items), func(class networkingv1.IngressClass) bool {
		return class.Spec.Controller != controller && (!byName || class.Name != t.legacyClass)
	})
	t.spec.AdoptClass = true
	if !t.engine.NativeNginx {
		t.spec.NginxCompatibility = new(true)
	}
	if len(served) == 0 {
		if slices.ContainsFunc(classes.Items, func(class networkingv1.IngressClass) bool { return class.Name == t.legacyClass }) {
			t.fail("It has no IngressClass, and the one called %s is another controller's. Make one whose controller is %s.", t.legacyClass, controller)
		} else if t.options.FromFiles {
			t.guard("no-class", "The files hold no IngressClass of %s, so %s may be another controller's class. Add it with another -f.", controller,
				t.legacyClass)
		}
		t.nameAfter(t.legacyClass)
		return nil
	}

	// Releases often share the chart's default controller value, and then each serves the others' classes too.
	rank := func(class networkingv1.IngressClass) (points int) {
		if release := t.pod.Labels[releaseLabel]; release != "" && class.Labels[releaseLabel] == release {
			points += 4
		}
		if class.Name == t.legacyClass {
			points += 2
		}
		if routing.IsDefaultClass(&class) {
			points++
		}
		return points
	}
	slices.SortStableFunc(served, func(a, b networkingv1.IngressClass) int { return rank(b) - rank(a) })
	class := served[0]
	if owner := class.Labels[v1alpha1.IngressControllerLabel]; owner != "" {
		t.fail("The IngressController %s has already taken over the class %s.", owner, class.Name)
	}
	for _, other := range served[1:] {
		t.lose("IngressClass %s: the old pods serve it too, and the new ones serve only %s.", other.Name, class.Name)
	}
	t.nameAfter(class.Name)
	t.spec.ControllerName, t.spec.DefaultClass = class.Spec.Controller, routing.IsDefaultClass(&class)
	t.keep = append(t.keep, "IngressClass "+class.Name)
	return &class
}

// nameAfter gives the IngressController its class's name, which no other installation has.
func (t *translation) nameAfter(class string) {
	t.spec.ClassName, t.name = class, strings.ReplaceAll(class, ".", "-")
	if t.name != class || len(class) > maxNameLength {
		t.name = t.name[:min(len(t.name), maxNameLength-9)] + "-" + migrate.ShortHash(class)
	}
}

// readIngresses looks for those that would be served by other rules than now.
func (t *translation) readIngresses(ctx context.Context) {
	renamed := t.legacyClass != t.spec.ClassName
	if !renamed && t.engine.NativeNginx {
		return
	}
	var list networkingv1.IngressList
	if err := t.reader.List(ctx, &list, client.InNamespace(t.spec.WatchNamespace)); err != nil {
		t.fail("Could not list Ingresses, so their access controls are unknown: %v.", err)
		return
	}
	if t.options.FromFiles && len(list.Items) == 0 && !t.engine.NativeNginx {
		t.guard("no-ingresses", "The files hold no Ingress, so their access controls are unknown. "+
			"Add the output of `kubectl get ingress -A -o yaml` with another -f.")
	}
	if renamed {
		t.checkLegacyClass(list.Items)
	}
	if !t.engine.NativeNginx {
		t.readServed(list.Items)
	}
}

func (t *translation) checkLegacyClass(ingresses []networkingv1.Ingress) {
	annotated := func(class string) (names []string) {
		for _, ingress := range ingresses {
			if routing.ClassByAnnotation(&ingress) && routing.ClassName(&ingress) == class {
				names = append(names, ingress.Namespace+"/"+ingress.Name)
			}
		}
		return names
	}
	if gained := annotated(t.spec.ClassName); len(gained) > 0 {
		t.guard(classFlag, "These Ingresses are not served now, and would be, by their annotation %s: %s.", routing.ClassAnnotation, strings.Join(gained, ", "))
	}
	if lost := annotated(t.legacyClass); len(lost) > 0 {
		t.lose("--%s: these Ingresses are no longer served until they have ingressClassName %s: %s.", classFlag, t.spec.ClassName, strings.Join(lost, ", "))
	} else if t.options.FromFiles {
		t.lose("--%s: the annotation %s must now say %s, not %s.", classFlag, routing.ClassAnnotation, t.spec.ClassName, t.legacyClass)
	}
}
