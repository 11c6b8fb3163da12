package externaldns

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/source"
)

// provider is one of external-dns's for a device that Portico has a backend for.
type provider struct {
	// field is that backend's in a DNSTarget.
	field string
	// image is the last part of its repository. The others are the names of its variables.
	image, url, skipVerify, dryRun string
	defaultURL                     string
	skipsByDefault                 bool
	// needs must be set, and with any of bars set it does what the backend cannot.
	needs, bars []string
	// types, when set, are all that it writes. extraTypes are those that it writes and the backend does not.
	types, extraTypes []string
	// ttl returns that of its records, given the one that external-dns sends. It is 0 where there is none.
	ttl func(sent time.Duration) time.Duration
	use func(t *translation, device v1alpha1.DeviceEndpoint, env migrate.Environment)
}

func noTTL(time.Duration) time.Duration { return 0 }

var piholeProvider = provider{
	field: "pihole", image: "external-dns-pihole-webhook",
	url: "PIHOLE_SERVER", defaultURL: "http://pi.hole", skipVerify: "PIHOLE_TLS_INSECURE", dryRun: "PIHOLE_DRY_RUN",
	types: []string{"A", "AAAA", "CNAME"}, ttl: noTTL,
	use: func(t *translation, device v1alpha1.DeviceEndpoint, env migrate.Environment) {
		t.usePihole(device, variableKey("password", env, "PIHOLE_PASSWORD"))
	},
}

var providers = []provider{
	piholeProvider,
	{
		field: "unifi", image: "external-dns-unifi-webhook",
		url: "UNIFI_HOST", skipVerify: "UNIFI_SKIP_TLS_VERIFY", skipsByDefault: true,
		needs: []string{"UNIFI_API_KEY"}, bars: []string{"UNIFI_EXTERNAL_CONTROLLER", "UNIFI_CONSOLE_ID", "UNIFI_CA_CERT"},
		extraTypes: []string{"TXT"},
		ttl:        func(sent time.Duration) time.Duration { return max(sent, time.Second) }, // Automatic.
		use:        (*translation).useUniFi,
	},
	{
		field: "adguard", image: "external-dns-provider-adguard",
		url: "ADGUARD_URL", dryRun: "DRY_RUN",
		extraTypes: []string{"MX", "SRV", "TXT"}, ttl: noTTL, use: (*translation).useAdGuard,
	},
	{
		field: "router", image: "external-dns-opnsense-webhook",
		url: "OPNSENSE_HOST", skipVerify: "OPNSENSE_SKIP_TLS_VERIFY", skipsByDefault: true,
		needs: []string{"OPNSENSE_API_KEY", "OPNSENSE_API_SECRET"}, types: []string{"A", "AAAA"},
		ttl: func(time.Duration) time.Duration { return unboundTTL }, use: (*translation).useOPNsense,
	},
	{
		field: "router", image: "external-dns-pfsense-webhook",
		url: "APP_PFSENSE_URL", skipVerify: "APP_PFSENSE_INSECURE", dryRun: "APP_DRYRUN",
		needs: []string{"APP_PFSENSE_PASSWORD"}, types: []string{"A"}, ttl: noTTL, use: (*translation).usePfSense,
	},
}

// sidecarProvider returns the container that external-dns calls, if it runs one of providers.
func (t *translation) sidecarProvider() (*provider, corev1.Container) {
	if address, err := url.Parse(cmp.Or(t.text("webhook-provider-url"), defaultWebhookURL)); err != nil || !isLocal(address.Hostname()) {
		return nil, corev1.Container{}
	}
	pod := t.Deployment.Spec.Template.Spec
	var found *provider
	var sidecar corev1.Container
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		image, _ := podinfo.SplitImage(container.Image)
		if at := slices.IndexFunc(providers, func(p provider) bool { return p.image == image }); at >= 0 {
			if found != nil {
				return nil, corev1.Container{} // Which of them is called is not known.
			}
			found, sidecar = &providers[at], container
		}
	}
	return found, sidecar
}

// replaceSidecar takes Portico's own backend for the device, where that gives the same answers.
func (t *translation) replaceSidecar() bool {
	known, container := t.sidecarProvider()
	if known == nil || t.options.KeepSidecars {
		return false
	}
	env, err := t.environment(container)
	var device v1alpha1.DeviceEndpoint
	if err == nil {
		err = t.checkReplaceable(known, env)
	}
	if err == nil {
		address := env[known.url]
		address.Text = cmp.Or(address.Text, known.defaultURL)
		device, err = t.deviceAt(known.url, address, isOn(env[known.skipVerify], known.skipsByDefault))
	}
	if err != nil {
		t.toDo("The container %s stays a sidecar, although Portico has a backend for its device: %v.", container.Name, err)
		return false
	}
	t.replaced = known
	known.use(t, device, env)
	t.checkDevice(device)
	t.providerDomains = t.parse("provider", source.SplitValues(env["DOMAIN_FILTER"].Text)...)
	for _, domain := range source.SplitValues(env["EXCLUDE_DOMAIN_FILTER"].Text) {
		t.given["exclude-domains"] = append(t.given["exclude-domains"], migrate.Value{Text: domain})
	}
	if isOn(env[known.dryRun], false) {
		t.toDo("The provider had %s and wrote nothing, so expect new records in the plan.", known.dryRun)
	}
	return true
}

func (t *translation) checkReplaceable(p *provider, env migrate.Environment) error {
	for _, name := range p.needs {
		if env[name].Empty() {
			return fmt.Errorf("that needs what %s would give", name)
		}
	}
	for _, name := range []string{p.url, p.skipVerify, "UNIFI_SITE", "DOMAIN_FILTER", "EXCLUDE_DOMAIN_FILTER"} {
		if env[name].Unknown != nil {
			return fmt.Errorf("%s is unknown: %w", name, env[name].Unknown)
		}
	}
	for _, name := range slices.Concat(p.bars, []string{"REGEXP_DOMAIN_FILTER", "REGEXP_DOMAIN_FILTER_EXCLUSION"}) {
		if !env[name].Empty() && isOn(env[name], true) {
			return fmt.Errorf("that has nothing like %s", name)
		}
	}
	for _, recordType := range t.list("managed-record-types") {
		if slices.Contains(p.extraTypes, recordType) {
			return fmt.Errorf("that writes no %s records", recordType)
		}
	}
	switch filter := env["DOMAIN_FILTER"].Text; {
	case strings.HasPrefix(filter, ".") || strings.Contains(filter, ",."):
		return errors.New("its DOMAIN_FILTER has a leading dot")
	case !env["EXCLUDE_DOMAIN_FILTER"].Empty() && t.text("regex-domain-filter") != "":
		return errors.New("its EXCLUDE_DOMAIN_FILTER would be lost beside --regex-domain-filter")
	}
	return nil
}

func isOn(value migrate.Value, otherwise bool) bool {
	if on, err := strconv.ParseBool(value.Text); err == nil {
		return on
	}
	return otherwise
}
