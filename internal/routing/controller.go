package routing

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// Support says whether a controller acts on an annotation. Unknown is neither yes nor no, and must be reported as such.
type Support string

// The values of Support.
const (
	Unknown Support = "unknown"
	Yes     Support = "yes"
	No      Support = "no"
)

// withoutNginxAnnotations lists the IngressClass controllers, other than engines, that are known not to read ingress-nginx's annotations.
var withoutNginxAnnotations = []string{
	"nginx.org/ingress-controller", // F5's NGINX Ingress Controller reads nginx.org/ and nginx.com/.
	"ingress.k8s.aws/alb",          // The AWS Load Balancer Controller reads alb.ingress.kubernetes.io/.
}

// Classes is what was read of the objects that serve Ingresses. A kind that could not be read is left empty.
type Classes struct {
	IngressClasses []*networkingv1.IngressClass
	// Controllers are tried in order: if two serve an Ingress, the first counts.
	Controllers []*v1alpha1.IngressController
	// Namespaces resolve the namespaceSelector of a controller that has no status yet.
	Namespaces []*corev1.Namespace
	// Workloads are those that run one of Engines.
	Workloads []*Workload
	// FromFiles says that the objects are manifests, which neither the API server nor the operator may have seen yet.
	FromFiles bool
}

// Controller is what serves an Ingress: an IngressController, the controller of another IngressClass, or something unknown.
type Controller struct {
	// ClassName is empty for an Ingress that has no class. Class is nil if no IngressClass of that name was read.
	ClassName string
	Class     *networkingv1.IngressClass
	// Managed is the IngressController, if Portico runs the controller, and Serving is then what it serves.
	Managed *v1alpha1.IngressController
	Serving v1alpha1.IngressServing
	// NotWatchedBy is the IngressController that has the Ingress's class but watches other namespaces.
	NotWatchedBy *v1alpha1.IngressController

	// Workloads are all that are known to serve it: that of Managed, and any other release that watches the class.
	Workloads []*Workload

	// Engine describes the software, and is zero if that is none of Engines. Decide by its traits, not by its name.
	Engine engine.Traits
	// Guessed says that the engine, or whether it reads ingress-nginx's annotations, is only likely, as from a class's name.
	Guessed bool

	// besideNginx says that the Ingress has no class, and that an ingress-nginx exists which may serve such Ingresses.
	besideNginx bool
}

// Class returns the IngressClass of a name, or nil.
func (c Classes) Class(name string) *networkingv1.IngressClass {
	for _, class := range c.IngressClasses {
		if class.Name == name {
			return class
		}
	}
	return nil
}

// Defaults returns the names of the classes that are, or that an IngressController asks to be, the default. They are sorted.
func (c Classes) Defaults() (names []string) {
	for _, class := range c.IngressClasses {
		if IsDefaultClass(class) {
			names = append(names, class.Name)
		}
	}
	for _, controller := range c.Controllers {
		if controller.Spec.DefaultClass {
			names = append(names, controller.ClassName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ControllerOf returns what serves an Ingress.
//
// The API server gives the default class only to an Ingress that is being created. So a manifest that has no UID and
// names no class counts as one of the default class, if there is exactly one, and a stored Ingress does not.
func (c Classes) ControllerOf(ingress *networkingv1.Ingress) Controller {
	name, named := classOf(ingress)
	if !named && c.FromFiles && ingress.UID == "" {
		if defaults := c.Defaults(); len(defaults) == 1 {
			name, named = defaults[0], true
		}
	}
	var notWatchedBy *v1alpha1.IngressController
	for _, controller := range c.Controllers {
		serving, _ := c.serving(controller)
		if servesClass(serving, ingress.Namespace, name, named) {
			return c.Managed(controller)
		}
		if name != "" && serving.ClassName == name {
			notWatchedBy = cmp.Or(notWatchedBy, controller)
		}
	}
	found := c.unmanaged(query{name: name, named: named, ingress: ingress})
	found.NotWatchedBy, found.Guessed = notWatchedBy, found.Guessed || notWatchedBy != nil
	return found
}

// Managed returns the Controller that an IngressController runs.
func (c Classes) Managed(controller *v1alpha1.IngressController) Controller {
	serving, guessed := c.serving(controller)
	traits := TraitsOf(cmp.Or(serving.Engine, controller.Spec.Engine))
	traits.HostFirst = traits.HostFirst || serving.NginxAnnotations // With nginx's annotations come its rules.
	found := Controller{ClassName: serving.ClassName, Class: c.Class(serving.ClassName), Managed: controller, Serving: serving, Engine: traits, Guessed: guessed}
	others, _ := c.installed(query{name: found.ClassName, named: true, class: found.Class})
	found.Workloads = append(slices.DeleteFunc(slices.Clone(c.Workloads), func(one *Workload) bool { return one.Managed != controller }), others...)
	return found
}

// All returns a Controller for each IngressController, and then one for each IngressClass that none of them serves.
func (c Classes) All() (all []Controller) {
	for _, controller := range c.Controllers {
		all = append(all, c.Managed(controller))
	}
	for _, class := range c.IngressClasses {
		if !slices.ContainsFunc(all[:len(c.Controllers)], func(managed Controller) bool { return managed.ClassName == class.Name }) {
			all = append(all, c.unmanaged(query{name: class.Name, named: true}))
		}
	}
	return all
}

// serving returns what is in force, or for a manifest without a status what its spec asks for.
func (c Classes) serving(controller *v1alpha1.IngressController) (serving v1alpha1.IngressServing, guessed bool) {
	spec, inForce := &controller.Spec, controller.Status.Serving
	if inForce.ClassName != "" || !c.FromFiles {
		return inForce, inForce.ClassName == ""
	}
	liveController := ""
	if class := c.Class(controller.ClassName()); class != nil {
		liveController = class.Spec.Controller
	} else if spec.AdoptClass {
		// The class to adopt is not in the files. It is most likely ingress-nginx's, which matters unless the spec settles the mode.
		liveController = nginx.DefaultController
		guessed = spec.ControllerName == "" && spec.NginxCompatibility == nil && !TraitsOf(spec.Engine).NativeNginx
	}
	serving, _ = Desired(controller, inForce, liveController)
	return WithNamespaces(serving, c.Namespaces), guessed
}

// unmanaged returns the Controller of a class that no known IngressController serves.
func (c Classes) unmanaged(q query) Controller {
	name := q.name
	q.class = c.Class(name)
	found := Controller{ClassName: name, Class: q.class}
	if workloads, readsNginx := c.installed(q); len(workloads) > 0 {
		found.Workloads, found.Engine = workloads, workloads[0].Engine
		// Another engine's own reading of ingress-nginx's annotations is not the one that Portico gives it.
		found.Serving.NginxAnnotations = readsNginx && !found.Engine.NativeNginx
		found.Engine.HostFirst = found.Engine.HostFirst || readsNginx
		found.Guessed = found.Serving.NginxAnnotations || slices.ContainsFunc(workloads, func(one *Workload) bool { return one.Engine.Name != found.Engine.Name })
		return found
	}
	hint := name
	if found.Class != nil {
		hint, found.Engine = found.Class.Spec.Controller, recognize(found.Class)
		// An adopted class keeps its spec.controller when Portico changes the engine behind it.
		found.Guessed = found.Class.Labels[v1alpha1.IngressControllerLabel] != ""
	}
	if found.Engine.Name == "" && strings.Contains(hint, nginx.DefaultClass) && !slices.Contains(withoutNginxAnnotations, hint) {
		found.Engine, found.Guessed = nginx.Engine{}.Traits(), true
	}
	found.besideNginx = name == "" &&
		slices.ContainsFunc(c.IngressClasses, func(class *networkingv1.IngressClass) bool { return recognize(class).NativeNginx })
	return found
}

func recognize(class *networkingv1.IngressClass) engine.Traits {
	for _, candidate := range Engines {
		if candidate.Recognizes(class.Spec.Controller) {
			return candidate.Traits()
		}
	}
	return engine.Traits{}
}

// Software returns the engine's name for an IngressController, and otherwise the IngressClass's spec.controller, the workload's program or "".
func (c Controller) Software() string {
	switch {
	case c.Managed != nil:
		return string(c.Engine.Name)
	case c.Class != nil:
		return c.Class.Spec.Controller
	case len(c.Workloads) > 0:
		return c.Engine.Title
	}
	return ""
}

// Retired reports whether the controller is known to be an engine that gets no more fixes.
func (c Controller) Retired() bool { return c.Engine.Successor != "" && !c.Guessed }

// ReadsNginx says whether the controller reads ingress-nginx's annotations at all.
func (c Controller) ReadsNginx() Support {
	switch {
	case c.Guessed:
		return Unknown
	case c.Engine.NativeNginx || c.Serving.NginxAnnotations:
		return Yes
	case c.Engine.Name != "" || slices.Contains(withoutNginxAnnotations, c.Software()):
		return No
	}
	return Unknown
}

// Honours says whether the controller acts on one of ingress-nginx's annotations. The name has no prefix.
func (c Controller) Honours(name string) Support {
	reads := c.ReadsNginx()
	if reads == Yes && !honours(c.Engine.Name, name) {
		return No
	}
	return reads
}

// honours reports whether an engine acts on an annotation of ingress-nginx while it reads those.
func honours(engineName v1alpha1.IngressEngine, annotation string) bool {
	found, err := EngineOf(engineName)
	return err == nil && found.HonoursNginx(annotation)
}
