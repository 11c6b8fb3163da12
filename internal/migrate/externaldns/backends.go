package externaldns

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

const defaultWebhookURL = "http://localhost:8888"

// cloudTTL is what external-dns gives a record without one on AWS, Azure and Google.
const cloudTTL = 5 * time.Minute

func (t *translation) backend() {
	provider := t.text("provider")
	field := provider
	ttl := t.duration("min-ttl", 0).Truncate(time.Second) // Despite its name, only a default.
	switch provider {
	case "cloudflare":
		t.cloudflare()
		ttl = max(ttl, time.Second) // Automatic.
	case "rfc2136":
		t.rfc2136()
		ttl = t.rfc2136TTL(ttl)
	case "aws":
		t.route53()
		field, ttl = "route53", cmp.Or(ttl, cloudTTL)
	case "azure", "azure-dns", "azure-private-dns":
		t.azure(provider == "azure-private-dns")
		field, ttl = "azure", cmp.Or(ttl, cloudTTL)
	case "google":
		t.google()
		ttl = cmp.Or(ttl, cloudTTL)
	case "pihole":
		t.pihole()
		ttl = 0
	case "webhook":
		field, ttl = t.webhookProvider(ttl)
	case "aws-sd":
		t.fail("provider", "aws-sd registers services in AWS Cloud Map, which is another service than Route 53, and Portico has no backend for it; "+
			"keep external-dns for these names")
		return
	case "":
		if !t.unresolved("provider") {
			t.fail("provider", "external-dns does not start without it; add it")
		}
		return
	default:
		t.fail("provider", "Portico has no %q backend; move to a webhook provider for it, "+
			"which can be external-dns itself with --webhook-server, and import again", provider)
		return
	}
	t.carry("provider", field)
	if ttl > 0 {
		t.spec.TTL = &metav1.Duration{Duration: ttl}
		t.carry("min-ttl", "ttl")
	}
}

// webhookProvider returns the backend's field, and the TTL that the provider's records have, given the one that external-dns sends.
func (t *translation) webhookProvider(sent time.Duration) (field string, ttl time.Duration) {
	if t.options.Router != "" {
		return "router, as given with --router", t.namedRouter(sent)
	}
	if t.replaceSidecar() {
		return t.replaced.field + ", with no sidecar", t.replaced.ttl(sent)
	}
	t.webhook()
	if sent <= 0 {
		t.toDo("external-dns left the TTL to the provider, and Portico sends 60s. If the plan shows TTLs changing, set ttl to the provider's.")
	}
	return "webhook", sent
}

func (t *translation) cloudflare() {
	backend := &v1alpha1.CloudflareBackend{Proxied: t.on("cloudflare-proxied")}
	t.spec.Cloudflare = backend
	t.carry("cloudflare-proxied", "cloudflare.proxied")
	token, origin := t.env["CF_API_TOKEN"], "the token that CF_API_TOKEN gives"
	if token.Empty() {
		origin = "a new token with Zone:Read and DNS:Edit, since Portico cannot use a global API key"
	}
	if file, inFile := strings.CutPrefix(token.Text, "file:"); inFile {
		token = t.file(file)
	}
	t.useSecret(&backend.SecretRef, "apiToken", token, origin)
	// Cloudflare's own library reads this one.
	switch base := t.env["CLOUDFLARE_BASE_URL"]; {
	case base.Unknown != nil:
		t.fail("provider", "CLOUDFLARE_BASE_URL is unknown: %v", base.Unknown)
	case base.Text != "":
		backend.URL, backend.URLPathSecretRef = t.carryURL("provider", "CLOUDFLARE_BASE_URL", base)
	}
}

func (t *translation) rfc2136() {
	backend := &v1alpha1.RFC2136Backend{}
	t.spec.RFC2136 = backend
	for _, required := range []string{"rfc2136-host", "rfc2136-port"} {
		if t.text(required) == "" && !t.unresolved(required) {
			t.fail(required, "external-dns reaches no server without it; add it")
		}
	}
	if hosts := t.list("rfc2136-host"); len(hosts) > 0 {
		port := t.take("rfc2136-port", "rfc2136.server")
		backend.Server = net.JoinHostPort(hosts[0], port)
		t.checkHost(hosts[0], port)
		if len(hosts) > 1 {
			t.note(NotCarried, "rfc2136-host", "only the first server is used, with no failover")
		} else {
			t.carry("rfc2136-host", "rfc2136.server")
		}
	}
	if t.transfersZones() {
		t.carry("rfc2136-axfr", "always on")
		t.carry("rfc2136-tsig-axfr", "always on")
	} else {
		t.toDo("Allow Portico to transfer the zones, which external-dns did not do. Portico then also updates the records that it adopts.")
	}
	if t.on("rfc2136-insecure") {
		t.carry("rfc2136-insecure", "no rfc2136.tsig")
		t.toDo("Nothing is signed, so the server must allow updates and transfers from Portico's address.")
	} else if !t.on("rfc2136-gss-tsig") {
		backend.TSIG = t.tsig()
	}
}

func (t *translation) transfersZones() bool { return t.on("rfc2136-axfr") || t.on("rfc2136-tsig-axfr") }

func (t *translation) tsig() *v1alpha1.TSIG {
	tsig := &v1alpha1.TSIG{
		KeyName:   t.take("rfc2136-tsig-keyname", "rfc2136.tsig.keyName"),
		Algorithm: t.take("rfc2136-tsig-secret-alg", "rfc2136.tsig.algorithm"),
	}
	for _, required := range []string{"rfc2136-tsig-keyname", "rfc2136-tsig-secret-alg", "rfc2136-tsig-secret"} {
		if _, given := t.credential(required); !given {
			t.fail(required, "external-dns needs it unless --rfc2136-insecure is given; add it")
		}
	}
	secret, _ := t.credential("rfc2136-tsig-secret")
	t.useSecret(&tsig.SecretRef, "secret", secret, "the value of --rfc2136-tsig-secret")
	t.carry("rfc2136-tsig-secret", "rfc2136.tsig.secretRef")
	return tsig
}

func (t *translation) rfc2136TTL(ttl time.Duration) time.Duration {
	if floor := t.duration("rfc2136-min-ttl", 0).Truncate(time.Second); floor > 0 {
		t.carry("rfc2136-min-ttl", "ttl; a lower ttl annotation is no longer raised to it")
		ttl = max(ttl, floor)
	}
	if ttl <= 0 {
		t.toDo("external-dns wrote a TTL of 0, for which ttl: 1s stands. Raise it after the move, so that resolvers can cache.")
	}
	return max(ttl, time.Second)
}

func (t *translation) webhook() {
	backend := &v1alpha1.WebhookBackend{}
	t.spec.Webhook = backend
	address, _ := t.credential("webhook-provider-url")
	address.Text = cmp.Or(t.take("webhook-provider-url", "webhook.url"), defaultWebhookURL)
	backend.URL, backend.URLPathSecretRef = t.carryURL("webhook-provider-url", "the provider's URL", address)
	// external-dns waits for the sum. A shorter wait than Portico's own would gain nothing.
	timeout := t.duration("webhook-provider-read-timeout", 5*time.Second) + t.duration("webhook-provider-write-timeout", 10*time.Second)
	if timeout > time.Minute {
		backend.Timeout = &metav1.Duration{Duration: min(timeout, 10*time.Minute)}
		t.carry("webhook-provider-read-timeout", "webhook.timeout")
		t.carry("webhook-provider-write-timeout", "webhook.timeout")
	}
}

// carryURL quotes no part of the URL that may hold a credential. Such a path goes into a Secret.
func (t *translation) carryURL(flag, subject string, address migrate.Value) (printed string, pathRef *v1alpha1.SecretRef) {
	parsed, err := url.Parse(address.Text)
	if err != nil || parsed.Host == "" || strings.ContainsAny(address.Text, "@?#") {
		t.fail(flag, "%s must be like http://host:port/path, with no user, password or query", subject)
		return "", nil
	}
	t.checkHost(parsed.Hostname(), parsed.Port())
	printed, hasSecretPath := migrate.SplitSecretPath(address)
	if hasSecretPath {
		pathRef = &v1alpha1.SecretRef{}
		t.useSecret(pathRef, "urlPath", migrate.Value{}, "the path of "+subject+", which may be a credential")
	}
	return printed, pathRef
}

// checkHost looks for an address that means something else in Portico's pod.
func (t *translation) checkHost(host, port string) {
	switch {
	case isLocal(host):
		t.sidecar = net.JoinHostPort("localhost", port)
	case net.ParseIP(host) == nil && !strings.Contains(host, ".") && t.Deployment.Namespace != t.options.Namespace:
		t.toDo("If the host %s is a Service, add its namespace: Portico looks it up from %s.", host, t.options.Namespace)
	}
}
