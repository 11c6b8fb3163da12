package externaldns

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/nametemplate"
)

// nameTemplate carries --fqdn-template, which sees a whole object, if it uses no more than Portico's template sees.
func (t *translation) nameTemplate() {
	text := strings.Join(t.list("fqdn-template"), ",")
	if strings.TrimSpace(text) == "" || !t.uses("ingress service node traefik-proxy openshift-route "+istioSources+" "+routeSources) {
		return
	}
	if _, err := nametemplate.Compile(text); err != nil {
		t.refuse("fqdn-template", fmt.Sprintf("%v, so the template would be dropped and its names no longer updated", err))
		return
	}
	t.spec.NameTemplate, t.spec.NameTemplateAlways = text, t.on("combine-fqdn-annotation")
	t.carry("fqdn-template", "nameTemplate")
	t.carry("combine-fqdn-annotation", "nameTemplateAlways")
}
