package diff

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// watch says which fields of an object may bear on access in ways that no model follows. The zero value has none.
type watch struct {
	counts, except *regexp.Regexp
	// whenNew and whenGone say that it counts also as a whole. nameless says that its own name has no effect.
	whenNew, whenGone, nameless bool
}

const (
	// access matches the names of annotations, settings and flags that guard, publish or redirect.
	access = `(?i:auth|satisfy|(allow|white|deny|black|block)[-_]?list|block-|cidr|source-range|security-group|waf|modsecurity|scheme$|funnel|snippet|` +
		`plugins$|middlewares|entrypoints|redirect|rewrite|upstream-vhost|default-backend|canary-by|cors|mirror|forwarded|real-ip|proxy-?protocol|` +
		`trusted|insecure|passthrough|allow-http|listen-ports|proxied|(actions|conditions)\.|tls\.options|services-configmap|allowcross)`
	annotation = `^metadata\.annotations\..*` + access
	notContent = `^(apiVersion|kind|metadata|status|sops)\b`
)

var (
	re = regexp.MustCompile

	routes = watch{
		counts: re(annotation + `|\.(extensionRef|externalAuth|urlRewrite|requestHeaderModifier|requestMirror|cors|corsPolicy|rewrite|mirrors?|subset|resource)\b|` +
			`headers\.request|tls\.passthrough`),
		except: re(`nginx\.ingress\.kubernetes\.io/((force-)?ssl|permanent|temporal|from-to-www)-redirect$`),
	}
	// guardFields are those of routes that a change of their guards accounts for.
	guardFields = re(`/(auth-(url|signin|type|secret|realm|tls|response-headers)|satisfy|enable-global-auth)|source-range$|ip_\w+list$|middlewares$|tls\.options$`)

	content     = watch{counts: re(``), except: re(notContent), whenNew: true}
	policies    = watch{counts: re(``), except: re(notContent), whenNew: true, whenGone: true, nameless: true}
	middlewares = watch{counts: re(`^spec\.`), except: re(`^spec\.(buffering|circuitBreaker|compress|contentType|errors|grpcWeb|inFlight|rateLimit|retry)`)}
	settings    = watch{counts: re(`^data\..*` + access), whenNew: true}
	controllers = watch{counts: re(`\.(args|command)\.--(api\b|.*` + access + `)|\.env\.value$`)}
	frontPorts  = watch{counts: re(`^spec\.ports\.(port|targetPort|protocol)$`)}
	// charts leaves their values to compareUnread.
	charts = watch{counts: re(``), except: re(notContent + `|^spec\.(\w*[iI]nterval|timeout|install|upgrade|rollback|uninstall|dependsOn|` +
		`maxHistory|wait|healthChecks|syncPolicy|values|valuesFrom|sources?\.helm\.(values|valuesObject))\b`)}
	harmlessValues = re(`[iI]mage(\.tag|\.digest)?$|resources\.(limits|requests)\.|\.(replicas|replicaCount)$`)
)

// byKind is tried in order.
var byKind = []struct {
	kinds *regexp.Regexp
	watch
}{
	{re(`(Security|Auth|Authorization|Authentication|Traffic|Network|Exposure|Backend)Policy$|Authentication$|^EnvoyFilter$`), policies},
	{re(`^ReferenceGrant$`), content},
	{
		re(`^(BackendConfig|FrontendConfig|Kong(Cluster)?Plugin|HTTPProxy|TLSOption|TunnelBinding|IngressRouteUDP|EnvoyProxy|EnvoyPatchPolicy|IngressClassParams)$`),
		watch{counts: re(``), except: re(notContent), whenNew: true, whenGone: true},
	},
	{re(`^Middleware(TCP)?$`), middlewares},
	{re(`^(Endpoints|EndpointSlice)$`), watch{counts: re(`addresses|\.port$`)}},
	{re(`^(Gateway|Gateway\.networking\.istio\.io|ListenerSet)$`), watch{counts: re(annotation + `|\.allowed(Routes|Listeners)\.|gatewayClassName|` +
		`infrastructure|^spec\.(selector|tls)\.|\.tls\.(mode|options|frontendValidation|caCert|subjectAlt|verify)|servers\.hosts`)}},
	{re(`^Router$`), watch{counts: re(`^spec\.(haproxy|bgp)\.|^spec\.dryRun$`), whenNew: true}},
	{re(`^IngressController$`), watch{
		counts: re(`^spec\.(config|nginxFlags|http)\..*` + access + `|^spec\.(trustedProxies|accept|podTemplate.*\.args\.|publish\.(proxyProtocol|nodePorts))`),
	}},
}

// bearing finds the watch of an object, by its kind or by what refers to it.
type bearing struct {
	to    *side
	byRef map[object.Ref]watch
}

// anyKind stands in a Ref for a kind that a route's filter names.
const anyKind object.Kind = "*"

var (
	// What a ConfigMap holds in place of such a Secret has been put in.
	secretReference   = re(`(valuesFrom|substituteFrom)\.name$|Auth\.secret$|/auth-(tls-)?secret$`)
	filterReference   = re(`extensionRef\.name$`)
	settingsReference = re(`\.--configmap$`)
	mountedData       = re(`volumes\.configMap\.name$|services-configmap$`)
)

func newBearing(to *side) *bearing {
	b := &bearing{to: to, byRef: map[object.Ref]watch{}}
	for ref, one := range to.objects {
		mentions := func(word string) bool { return bytes.Contains(one.JSON, []byte(word)) }
		if slices.ContainsFunc([]string{"valuesFrom", "substituteFrom", "extensionRef", `Auth"`, "/auth-secret", "/auth-tls-secret"}, mentions) {
			b.note(ref, secretReference, content, object.Secret)
			b.note(ref, filterReference, content, anyKind)
		}
	}
	for _, workload := range to.model.Workloads {
		if workload.Engine.Name != "" || strings.Contains(workload.Program(), "cloudflared") {
			b.byRef[workload.Ref] = controllers
			b.note(workload.Ref, mountedData, content, object.ConfigMap)
			b.note(workload.Ref, settingsReference, settings, object.ConfigMap)
			for _, service := range workload.Services {
				if source.IsExposed(service) {
					b.byRef[object.RefOf(object.Service, service)] = frontPorts
				}
			}
		}
	}
	return b
}

// note sets the watch of the objects that some fields of another name, as NAME or NAMESPACE/NAME.
func (b *bearing) note(owner object.Ref, paths *regexp.Regexp, w watch, kind object.Kind) {
	for _, values := range (watch{counts: paths}).in(b.to.objects[owner]) {
		for _, value := range sets.List(values) {
			ref := object.Ref{Kind: kind, Namespace: owner.Namespace, Name: value[strings.LastIndex(value, " ")+1:]}
			if namespace, name, found := strings.Cut(ref.Name, "/"); found {
				if ref.Name = name; !strings.Contains(namespace, "$") {
					ref.Namespace = namespace
				}
			}
			b.byRef[ref] = w
		}
	}
}

func (b *bearing) of(ref object.Ref) watch {
	if w, found := b.byRef[ref]; found {
		return w
	}
	for _, one := range byKind {
		if one.kinds.MatchString(string(ref.Kind)) {
			return one.watch
		}
	}
	switch {
	case kinds.ByName[ref.Kind] != nil, !strings.Contains(b.to.objects[ref].GVK.Group, "."):
		return watch{}
	case b.to.unread.Has(ref.String()):
		return charts
	}
	ref.Kind = anyKind
	return b.byRef[ref]
}
