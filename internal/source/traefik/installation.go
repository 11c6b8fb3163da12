package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing"
	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/source"
)

// The providers, as options and as the ends of names have them.
const (
	crdProvider     = "kubernetescrd"
	ingressProvider = "kubernetesingress"
	// defaultClass is served by a Traefik that is given none.
	defaultClass = "traefik"
)

// installation is one Traefik.
type installation struct {
	// workload is nil for one that was not found.
	workload *routing.Workload
	// unseen is why its options are not known. Both flags and entryPoints are then empty.
	unseen      error
	flags       map[string]string
	entryPoints []entryPoint
	// tag is the image's.
	tag string
}

// cluster is what all routes of one topology share.
type cluster struct {
	source.Topology

	installations []*installation
	// unfound stands for any that was not.
	unfound *installation
	// objects holds the Middlewares, MiddlewareTCPs and TraefikServices by their names within Traefik, which need not differ.
	objects map[internalName][]client.Object
	// applications holds the Services and IngressClasses in order, by source.ApplicationRef.
	applications map[object.Ref][]source.Object
	// annotated says that some Ingress names middlewares.
	annotated bool
	// handshakes is made when an IngressRouteTCP first asks.
	handshakes map[handshake]object.Ref
}

type internalName struct {
	kind object.Kind
	name string
}

func clusterOf(t source.Topology) *cluster {
	return source.Shared(t, func() *cluster {
		c := &cluster{Topology: t, objects: map[internalName][]client.Object{}, applications: map[object.Ref][]source.Object{}}
		c.unfound = &installation{unseen: cmp.Or(c.workloadsUnseen(), t.Absent(object.Deployment, ""), errNoWorkload)}
		for _, workload := range t.Classes().Workloads {
			if workload.Engine.Name == v1alpha1.EngineTraefik {
				c.installations = append(c.installations, installationOf(workload))
			}
		}
		for _, kind := range referenced {
			for _, one := range t.All(kind.Name) {
				name := internalName{kind.Name, engine.Normalize(one.Full.GetNamespace() + "-" + one.Full.GetName())}
				c.objects[name] = append(c.objects[name], one.Full)
			}
		}
		for _, one := range t.All(object.Service) {
			c.addMember(one.Object)
		}
		for _, class := range t.Classes().IngressClasses {
			c.addMember(IngressClasses.Watch.Reduce(class))
		}
		c.annotated = slices.ContainsFunc(t.All(object.Ingress), func(one source.Inspected) bool { return len(middlewaresOf(one.Full.(*networkingv1.Ingress))) > 0 })
		return c
	})
}

func (c *cluster) addMember(one source.Object) {
	group := source.ApplicationRef(one.Metadata().Ref.Kind, one.Metadata().Application())
	c.applications[group] = append(c.applications[group], one)
}

var errNoWorkload = errors.New("no Deployment or DaemonSet runs a Traefik that reads IngressRoutes")

func (c *cluster) workloadsUnseen() error {
	return cmp.Or(c.Unseen(object.Deployment, ""), c.Unseen(object.DaemonSet, ""))
}

func installationOf(workload *routing.Workload) *installation {
	in := &installation{workload: workload}
	_, in.tag = podinfo.SplitImage(workload.Container.Image)
	if workload.Doubt != "" {
		in.unseen = fmt.Errorf("%s: %s", workload.Ref, workload.Doubt)
		return in
	}
	in.flags = workload.Flags
	for _, listener := range workload.Listeners {
		in.entryPoints = append(in.entryPoints, in.entryPointOf(listener))
	}
	return in
}

func (in *installation) isBefore(major, minor int) bool { return podinfo.Before(in.tag, major, minor) }

// syntax returns that of a rule which names none, or nothing if that is not known.
func (in *installation) syntax() string {
	switch {
	case in.isBefore(3, 0):
		return "v2"
	case in.unseen != nil:
		return ""
	}
	return cmp.Or(in.flags["core.defaultrulesyntax"], "v3")
}

func (in *installation) option(provider, name string) string {
	return in.flags["providers."+provider+"."+strings.ToLower(name)]
}

// reads reports whether it sees an object of one of Traefik's kinds.
func (in *installation) reads(one client.Object) bool {
	selector, err := labels.Parse(in.option(crdProvider, "labelSelector"))
	return in.unseen != nil || (engine.IsEnabled(in.flags, "providers."+crdProvider) &&
		source.Admits(object.SplitList(in.option(crdProvider, "namespaces")), one.GetNamespace()) &&
		(err != nil || selector.Matches(labels.Set(one.GetLabels()))))
}

func (in *installation) serves(full client.Object, class string) bool {
	own := in.option(crdProvider, "ingressClass")
	return in.reads(full) && (class == own || (own == "" && class == defaultClass))
}

// serving returns the Traefiks that take a route. If it is known that none does, it says why.
func (c *cluster) serving(full client.Object, route *IngressRoute) (found []*installation, refusal string) {
	var unsure []*installation
	var passing []string
	for _, in := range c.installations {
		switch {
		case in.workload.Stopped:
		case in.unseen != nil:
			unsure = append(unsure, in)
		case in.serves(full, route.Class):
			found = append(found, in)
		case in.reads(full):
			passing = append(passing, fmt.Sprintf("%s takes the class %q", in.workload.Ref, cmp.Or(in.option(crdProvider, "ingressClass"), defaultClass)))
		case engine.IsEnabled(in.flags, "providers."+crdProvider):
			passing = append(passing, in.workload.Ref.String()+" watches other namespaces or labels")
		}
	}
	// Two Traefiks may both read a route, and leave it to the one that has its entry points.
	if having := slices.DeleteFunc(slices.Clone(found), func(in *installation) bool { return len(in.chosen(route.EntryPoints)) == 0 }); len(having) > 0 {
		found = having
	}
	switch {
	case len(found)+len(unsure) > 0:
		return append(found, unsure...), ""
	case c.workloadsUnseen() != nil:
	case len(passing) > 0:
		refusal = fmt.Sprintf("no Traefik serves it: its class is %q, and %s", route.Class, strings.Join(passing, "; "))
	case errors.Is(c.unfound.unseen, errNoWorkload) && (len(c.installations) > 0 || len(c.Members(source.ApplicationRef(object.Service, defaultClass))) == 0):
		refusal = errNoWorkload.Error()
	}
	return []*installation{c.unfound}, refusal
}
