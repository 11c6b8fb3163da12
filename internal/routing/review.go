package routing

import (
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
)

// Setup returns what is known of the workload, for its Reviewer.
func (w *Workload) Setup() engine.Setup {
	_, tag := podinfo.SplitImage(w.Container.Image)
	setup := engine.Setup{Known: w.Unseen == nil, Tag: tag, Flags: w.Flags, Settings: w.Settings, Listeners: w.Listeners}
	if w.Managed != nil {
		setup.Holders, _ = traefik.ReadHolders(w.ConfigMaps[w.Managed.WorkloadName()+traefik.HoldersSuffix]) // The sidecar does without a damaged one too.
	}
	return setup
}

// ReviewerOf returns nil for a program that is none of Engines.
func ReviewerOf(traits engine.Traits) engine.Reviewer {
	found, _ := EngineOf(traits.Name) // It is nil then.
	reviewer, _ := found.(engine.Reviewer)
	return reviewer
}

// Setup returns what is known of the controller. Where several releases serve it, nothing is said of their flags.
func (c Controller) Setup() (setup engine.Setup) {
	if len(c.Workloads) == 1 {
		setup = c.Workloads[0].Setup()
	}
	setup.Guessed, setup.NginxAnnotations = c.Guessed, c.Serving.NginxAnnotations && !c.Engine.NativeNginx
	return setup
}

// Review returns what the controller will not do as these Ingresses ask, which must be all that it serves.
func (c Controller) Review(ingresses []*networkingv1.Ingress) (faults []engine.Fault) {
	if reviewer := ReviewerOf(c.Engine); reviewer != nil {
		faults = reviewer.ReviewIngresses(c.Setup(), ingresses)
	}
	own := c.guardPrefix()
	if own == "" {
		return faults
	}
	reported := map[engine.Fault]bool{}
	for _, fault := range faults {
		reported[engine.Fault{Ingress: fault.Ingress, Key: fault.Key}] = true
	}
	for _, ingress := range ingresses {
		for _, key := range ForeignGuards(ingress.Annotations, own) {
			// IgnoredAccessControls has those that a user can accept.
			if !reported[engine.Fault{Ingress: ingress, Key: key}] && (c.Managed == nil || !strings.HasPrefix(key, NginxPrefix)) {
				faults = append(faults, engine.Fault{
					Effect: engine.GuardIgnored, Ingress: ingress, Key: key, Fix: "Write the guard with an annotation under `" + own + "`, or change the class",
					Cause: "the controller does not read the annotation " + key,
				})
			}
		}
	}
	return faults
}

const (
	traefikPrefix = "traefik.ingress.kubernetes.io/"
	albPrefix     = "alb.ingress.kubernetes.io/"
	f5Prefix      = "nginx.org/"
)

// guardPrefix returns the prefix of the only guards that the controller reads, or "" if that is not known.
func (c Controller) guardPrefix() string {
	switch {
	case c.Guessed || c.Setup().Flags["annotations-prefix"] != "":
		return ""
	case c.ReadsNginx() == Yes:
		return NginxPrefix
	case len(c.Engine.AccessAnnotations) > 0:
		prefix, _ := engine.SplitKey(c.Engine.AccessAnnotations[0])
		return prefix
	}
	return map[string]string{"nginx.org/ingress-controller": f5Prefix, "ingress.k8s.aws/alb": albPrefix}[c.Software()]
}

// guardKind is a set of what a guard may go by.
type guardKind int

const (
	byAddress guardKind = 1 << iota
	byLogin
)

// guardsByPrefix holds the annotations with which the common controllers keep clients out.
var guardsByPrefix = func() map[string]map[string]guardKind {
	nginxLike := map[string]guardKind{
		"allowlist-source-range": byAddress, "whitelist-source-range": byAddress, "denylist-source-range": byAddress,
		"auth-type": byLogin, "auth-url": byLogin, "auth-tls-secret": byLogin,
	}
	withTraefiks := maps.Clone(nginxLike) // Traefik 1 read those.
	withTraefiks["router.middlewares"] = byAddress | byLogin
	return map[string]map[string]guardKind{
		NginxPrefix: nginxLike, "ingress.kubernetes.io/": nginxLike, "haproxy-ingress.github.io/": nginxLike, traefikPrefix: withTraefiks,
		albPrefix:                      {"inbound-cidrs": byAddress, "security-groups": byAddress, "wafv2-acl-arn": byAddress, "auth-type": byLogin},
		f5Prefix:                       {"basic-auth-secret": byLogin},
		"haproxy.org/":                 {"allow-list": byAddress, "whitelist": byAddress, "deny-list": byAddress, "auth-type": byLogin},
		"haproxy.router.openshift.io/": {"ip_whitelist": byAddress, "ip_allowlist": byAddress},
	}
}()

// ForeignGuards returns the guards among some annotations that a controller with the prefix own does not read, sorted.
// It leaves out one beside which stands a guard of the same kind that it does read, as during a move between controllers.
func ForeignGuards(annotations map[string]string, own string) (keys []string) {
	var covered guardKind
	foreign := map[string]guardKind{}
	for key, value := range annotations {
		prefix, name := engine.SplitKey(key)
		kind := guardsByPrefix[prefix][name]
		switch {
		case slices.Contains([]string{"", "none", "0.0.0.0/0", "0.0.0.0/0,::/0"}, strings.ReplaceAll(value, " ", "")):
		case prefix == own && strings.Contains(name, "-snippet"):
			covered = byAddress | byLogin
		case prefix == own && (own != traefikPrefix || name == "router.middlewares"):
			covered |= kind
		case kind != 0 && (name != "router.middlewares" || traefik.MayGuard(value)):
			foreign[key] = kind
		}
	}
	maps.DeleteFunc(foreign, func(_ string, kind guardKind) bool { return kind&covered != 0 })
	return slices.Sorted(maps.Keys(foreign))
}
