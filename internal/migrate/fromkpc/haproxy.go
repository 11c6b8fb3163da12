package fromkpc

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// haproxy grants what is in use and no more, since kpc let every namespace do everything.
func (t *translation) haproxy() {
	spec := &v1alpha1.RouterHAProxy{}
	declared := slices.Concat(slices.Collect(maps.Values(t.store.DeclaredBackends)), slices.Collect(maps.Values(t.store.DeclaredFrontends)))
	if t.plugin(kpc.PluginDeclarative, len(declared)) != nil {
		spec.Declared = &v1alpha1.HAProxyDeclared{}
		for _, configMap := range declared {
			spec.TrustedNamespaces = append(spec.TrustedNamespaces, configMap.Namespace)
		}
		if len(declared) == 0 {
			spec.TrustedNamespaces = []string{t.home.Namespace}
		}
	}
	if settings := t.plugin(kpc.PluginIngressProxy, len(t.store.IngressFrontends)); settings != nil {
		spec.Ingresses = ingressesOf(settings)
		t.allowWhatIsMirrored(spec)
		t.toDo("kpc's rules ignored an Ingress's paths, and Portico's heed them. HAProxy will refuse a request whose path no rule has.")
	}
	if spec.Declared == nil && spec.Ingresses == nil {
		return
	}
	spec.TrustedNamespaces = migrate.SortedSet(spec.TrustedNamespaces)
	if len(spec.TrustedNamespaces) > 0 {
		t.toDo("Check trustedNamespaces: whoever writes ConfigMaps or Ingresses there is root on the firewall, as everyone was with kpc.")
	}
	t.router.HAProxy = spec
}

func ingressesOf(settings *section) *v1alpha1.HAProxyIngresses {
	spec := &v1alpha1.HAProxyIngresses{Backend: v1alpha1.HAProxyName(strings.TrimSpace(settings.text("defaultBackend")))}
	for _, name := range migrate.SortedSet(object.SplitList(settings.text("defaultFrontend"))) {
		spec.Frontends = append(spec.Frontends, v1alpha1.HAProxyName(name))
	}
	spec.Select = &v1alpha1.IngressSelection{
		LabelSelector: settings.labelSelector("ingressLabelSelector"),
		FieldSelector: settings.fieldSelector("ingressFieldSelector").String(),
		HostRegex:     settings.hostRegex(),
		OptIn:         settings.optIn(),
	}
	return spec
}

// allowWhatIsMirrored keeps the Ingresses in the store working.
func (t *translation) allowWhatIsMirrored(spec *v1alpha1.RouterHAProxy) {
	unseen := map[kpc.Resource]bool{}
	for _, resource := range t.store.IngressFrontends {
		unseen[resource] = true
	}
	ingresses, err := t.source.Ingresses()
	if err != nil {
		t.fail("The Ingresses show which frontends and backends to allow, and cannot be read: %v.", err)
	}
	var mirrored []networkingv1.Ingress
	for _, ingress := range ingresses {
		if resource := (kpc.Resource{Namespace: ingress.Namespace, Name: ingress.Name}); unseen[resource] {
			delete(unseen, resource)
			mirrored = append(mirrored, ingress)
			if takesAnyHost(&ingress, spec.Ingresses) || strings.TrimSpace(ingress.Annotations[mirroring.TemplateAnnotation]) != "" {
				spec.TrustedNamespaces = append(spec.TrustedNamespaces, ingress.Namespace)
			}
		}
	}
	t.checkRulesWithoutHost(spec, ingresses, mirrored)
	// A trusted namespace needs no allowance, and one would hold for all the others.
	mirrored = slices.DeleteFunc(mirrored, func(ingress networkingv1.Ingress) bool {
		return slices.Contains(spec.TrustedNamespaces, ingress.Namespace)
	})
	spec.Ingresses.AllowedFrontends = namedIn(mirrored, mirroring.FrontendAnnotation, spec.Ingresses.Frontends...)
	spec.Ingresses.AllowedBackends = namedIn(mirrored, mirroring.BackendAnnotation, spec.Ingresses.Backend)

	var names []string
	for resource := range unseen {
		names = append(names, migrate.Qualified(resource.Namespace, resource.Name))
	}
	if len(names) > 0 {
		t.toDo("kpc mirrors these Ingresses, which were not found: %s. If they have its annotations, import again with them, "+
			"or mend what the plan reports as NotAllowed.", abbreviate(names))
	}
}

func takesAnyHost(ingress *networkingv1.Ingress, spec *v1alpha1.HAProxyIngresses) bool {
	admitted, _ := regexp.MatchString(spec.Select.HostRegex, "") // It was compiled before.
	return admitted && slices.ContainsFunc(haproxy.ReduceIngress(ingress).Rules, func(rule haproxy.Rule) bool { return rule.Host == "" })
}

// checkRulesWithoutHost finds what kpc skipped and Portico would let in: a default backend alone, and any host on a primary of the type https.
func (t *translation) checkRulesWithoutHost(spec *v1alpha1.RouterHAProxy, all, mirrored []networkingv1.Ingress) {
	selector, _ := mirroring.NewSelector(&v1alpha1.Router{Spec: v1alpha1.RouterSpec{HAProxy: spec}}) // Its parts were checked before.
	for _, ingress := range all {
		if !slices.Contains(spec.TrustedNamespaces, ingress.Namespace) || !takesAnyHost(&ingress, spec.Ingresses) {
			continue
		}
		name, frontends := migrate.Qualified(ingress.Namespace, ingress.Name), haproxy.ReduceIngress(&ingress).MirroredBy(selector, labels.Set{}).Frontends
		switch {
		case len(frontends) == 0:
		case slices.ContainsFunc(mirrored, func(other networkingv1.Ingress) bool { return migrate.Qualified(other.Namespace, other.Name) == name }):
			t.toDo("Ingress %s has a rule without a host. kpc skipped that on a frontend of the type https, "+
				"and Portico does not; check %s.", name, abbreviate(frontends))
		default:
			t.refuse("Ingress/"+name, "kpc's store does not list it, and Portico would let it take the requests for every host on "+abbreviate(frontends)+
				"; annotate it with "+mirroring.EnabledAnnotation+"=false")
		}
	}
}

// possibleName keeps one Ingress's misspelt annotation from making the Router invalid.
var possibleName = regexp.MustCompile(`^[\w.-]{1,253}$`)

// namedIn returns what an annotation of some Ingresses names, besides the defaults.
func namedIn(ingresses []networkingv1.Ingress, annotation string, defaults ...v1alpha1.HAProxyName) (names []v1alpha1.HAProxyName) {
	for _, ingress := range ingresses {
		for _, text := range object.SplitList(ingress.Annotations[annotation]) {
			if name := v1alpha1.HAProxyName(text); possibleName.MatchString(text) && !slices.Contains(defaults, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
