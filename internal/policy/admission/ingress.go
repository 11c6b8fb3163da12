package admission

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/policy/plan"
)

// CEL's time goes by the number of steps, so the usual Ingress takes a short way. The API server has checked its hosts, and they need no folding.
const (
	firstHost  = "object.spec.rules[0].host"
	hasOneHost = "size(object.spec.rules) == 1 && has(" + firstHost + ") && " +
		"(!has(object.spec.tls) || size(object.spec.tls) == 1 && object.spec.tls[0].?hosts == optional.of([" + firstHost + "]))"
	tlsAddsNoHost = "(!has(object.spec.tls) || size(object.spec.rules) <= 32 && " +
		"object.spec.tls.all(t, !has(t.hosts) || t.hosts.all(h, object.spec.rules.exists(r, r.host == h))))"
)

// plainIngress holds for an Ingress that has rules, and names hosts only there and in its TLS sections.
func plainIngress() string {
	namesHosts := matches("k", strings.Join([]string{plan.HostAnnotation, plan.EmbeddingAnnotation, plan.TwinAnnotation}, "|"))
	return isIngress + " && has(object.spec.rules) && !has(object.spec.defaultBackend) && " +
		"(!has(object.metadata.annotations) || !object.metadata.annotations.exists(k, " + namesHosts + "))"
}

// permittedIngress holds for a new, plain Ingress without wildcards whose namespace may use every host.
func permittedIngress(domains table, owners ownerTable) string {
	permitted := func(host string) string {
		return fmt.Sprintf(`!%s.startsWith("*") && %s.orValue([]).all(o, %s)`, host, longestMatch(domains, host), owners.includes("o"))
	}
	return fmt.Sprintf("oldObject == null && %s && (%s ? %s : object.spec.rules.all(rule, has(rule.host) && %s) && %s)",
		plainIngress(), hasOneHost, permitted(firstHost), permitted("rule.host"), tlsAddsNoHost)
}
