package ingressnginx

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

const licenseKey = "maxmind-license-key"

var (
	// superseded flags concern what Portico does itself: status, probes, metrics and the webhook's files.
	superseded = sets.New(
		"election-id", "election-ttl", "disable-leader-election", "update-status-on-shutdown", "status-update-interval",
		"enable-metrics", "health-check-path", "validating-webhook-certificate", "validating-webhook-key",
	)
	// restrictions narrow what ingress-nginx serves, and no other engine has such a flag.
	restrictions = sets.New("disable-catch-all")
)

// parseFlags reads the command line as the kubelet and ingress-nginx do. The last of a repeated flag wins.
func (t *translation) parseFlags() {
	words := slices.Concat(t.container.Command, t.container.Args)
	if !slices.ContainsFunc(words, nginx.IsProgram) && len(words) > 0 {
		t.fail("Its flags cannot be read, because /%s is not a word of its command line. Import a copy that starts it directly, with -f.", nginx.Program)
		return
	}
	var stray []int
	t.flags, stray = nginx.ParseFlags(words)
	for _, i := range stray {
		t.fail("Word %d of its command line is not a flag. Write each as --name=value.", i+1)
	}
	for _, name := range slices.Sorted(maps.Keys(t.flags)) {
		if name != licenseKey && !superseded.Has(name) {
			t.flags[name] = t.expand(name, t.flags[name])
		}
	}
	t.original.flags = maps.Clone(t.flags)
}

func (t *translation) expand(flag, value string) string {
	expanded, known := podinfo.VariablesOf(t.container, t.namespace).Expand(value)
	if !known {
		t.fail("--%s holds %s, whose value is not in the manifest. Import a copy that has it written out, with -f.", flag, value)
	}
	return expanded
}

// take returns a flag's value, or fallback, and marks the flag as dealt with.
func (t *translation) take(name, fallback string) string {
	value, set := t.flags[name]
	delete(t.flags, name)
	if !set {
		return fallback
	}
	return value
}

func (t *translation) takeSwitch(name string, fallback bool) bool {
	value := t.take(name, strconv.FormatBool(fallback))
	on, err := strconv.ParseBool(value)
	if err != nil {
		t.fail("--%s is %q. Make it true or false.", name, value)
	}
	return on
}

func (t *translation) takeNumber(name string, fallback int32) int32 {
	value := t.take(name, strconv.Itoa(int(fallback)))
	number, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		t.fail("--%s is %q. Make it a whole number.", name, value)
	}
	return int32(number)
}

// readFlags deals with those that are left once the class and the Service have been read.
func (t *translation) readFlags() {
	spec := &t.spec
	spec.WatchNamespace, spec.ServeWithoutClass = t.take("watch-namespace", ""), t.takeSwitch("watch-ingress-without-class", false)
	t.readNamespaceSelector()
	if seconds := t.takeNumber("shutdown-grace-period", 0); int64(seconds) > engine.DrainSeconds(spec) {
		spec.DrainSeconds = &seconds
	}
	if secret := t.take("default-ssl-certificate", ""); secret != "" {
		if namespace, name, found := strings.Cut(secret, "/"); found {
			spec.DefaultCertificate = &v1alpha1.CertificateRef{Namespace: namespace, Name: name}
		} else {
			t.fail("--default-ssl-certificate is %q. Write it as NAMESPACE/NAME.", secret)
		}
	}
	t.readLostFlags()
	for _, name := range slices.Sorted(maps.Keys(t.flags)) {
		switch value := t.flags[name]; {
		case superseded.Has(name), t.carry(name, value):
		case !t.engine.NativeNginx && restrictions.Has(name):
			if t.takeSwitch(name, false) {
				t.guard(name, "--%s: %s would serve the Ingresses that this keeps out.", name, t.engine.Title)
			}
		case !t.engine.NativeNginx:
			t.lose("--%s: %s has no such flag.", name, t.engine.Title)
		default:
			if spec.NginxFlags == nil {
				spec.NginxFlags = map[string]string{}
			}
			spec.NginxFlags[name] = value
		}
	}
	if backend := t.original.flags["default-backend-service"]; backend != "" {
		t.keep = append(t.keep, "Service "+backend+" with its Deployment and ServiceAccount")
	}
}

func (t *translation) readNamespaceSelector() {
	const flag = "watch-namespace-selector"
	selector, dropped, err := migrate.LabelSelector(t.take(flag, ""))
	if err != nil {
		t.fail("--%s is not a selector: %v.", flag, err)
	} else if len(dropped) > 0 {
		t.guard(flag, "--%s: namespaceSelector cannot compare numbers, so the class would also be served in namespaces without %s.", flag,
			strings.Join(dropped, ", "))
	}
	t.spec.NamespaceSelector = selector
}

// readLostFlags is for those that no engine gets.
func (t *translation) readLostFlags() {
	if prefix := t.take("annotations-prefix", "") + "/"; prefix != "/" && prefix != routing.NginxPrefix {
		t.guard("annotations-prefix", "--annotations-prefix: all annotations under %s would be ignored, access controls too. Copy them to %s.", prefix,
			routing.NginxPrefix)
	}
	if t.take("healthz-host", "") != "" {
		t.guard("healthz-host", "--healthz-host: probes and metrics would be served on all of the pod's addresses.")
	}
	if t.take("validating-webhook", "") != "" {
		t.lose("--validating-webhook: Portico runs no admission webhook, so a faulty Ingress is no longer refused when it is applied.")
	}
	if t.take(licenseKey, "") != "" {
		t.guard(licenseKey, "--%s is a credential, and is not copied. Rules that go by country would lack their databases: mount those with podTemplate.",
			licenseKey)
	}
	if !t.takeSwitch("update-status", true) {
		t.lose("--update-status=false: Portico writes the address into the status of each Ingress.")
	}
	if t.takeSwitch("report-node-internal-ip-address", false) {
		t.lose("--report-node-internal-ip-address: a node's external address is announced where it has one. Set publish.addresses to choose.")
	}
}
