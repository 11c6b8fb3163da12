package externaldns

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// deviceAt quotes no part of a URL that it refuses.
func (t *translation) deviceAt(subject string, address migrate.Value, skipVerify bool) (device v1alpha1.DeviceEndpoint, _ error) {
	address.Text = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(address.Text), "/"), "/control") // AdGuard's may be that of its API.
	parsed, err := url.Parse(address.Text)
	_, hasSecretPath := migrate.SplitSecretPath(address)
	switch {
	case err != nil, parsed.Host == "", hasSecretPath, strings.ContainsAny(address.Text, "@?#"):
		return device, fmt.Errorf("%s must be like https://host:port, with no user, password, query or unusual path", subject)
	case isLocal(parsed.Hostname()) && t.hasOtherContainers():
		return device, fmt.Errorf("%s leads into external-dns's own pod, where Portico cannot reach it", subject)
	case skipVerify && parsed.Scheme == "https":
		device.TLS = &v1alpha1.RouterTLS{InsecureSkipVerify: true}
	}
	device.URL = address.Text
	return device, nil
}

// hasOtherContainers reports whether the pod runs more than external-dns and its provider.
func (t *translation) hasOtherContainers() bool {
	others := len(t.Deployment.Spec.Template.Spec.Containers) - 1
	if known, _ := t.sidecarProvider(); known != nil {
		others--
	}
	return others > 0
}

func isLocal(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

func (t *translation) checkDevice(device v1alpha1.DeviceEndpoint) {
	if parsed, err := url.Parse(device.URL); err == nil && isLocal(parsed.Hostname()) {
		t.toDo("Make %s reachable from Portico's pod.", parsed.Host)
	} else if err == nil {
		t.checkHost(parsed.Hostname(), parsed.Port())
	}
	if device.TLS != nil {
		t.toDo("The device's certificate is not checked, as it was not before. Put tls.fingerprint in the place of tls.insecureSkipVerify.")
	}
}

// pihole is for the provider that is built into external-dns.
func (t *translation) pihole() {
	version := t.take("pihole-api-version", "always 6")
	if version == "5" || (version == "" && t.before("0.22.0")) {
		t.fail("pihole-api-version", "this is the API of Pi-hole 5, and Portico has only that of 6; "+
			"upgrade Pi-hole, add --pihole-api-version=6, and import again")
	}
	address, _ := t.credential("pihole-server")
	t.take("pihole-server", "pihole.url")
	device, err := t.deviceAt("it", address, t.on("pihole-tls-skip-verify"))
	if err != nil && address.Unknown == nil {
		t.fail("pihole-server", "%v", err)
	}
	password, _ := t.credential("pihole-password")
	t.replaced = &piholeProvider
	t.usePihole(device, secretKey{"password", password, "the value of --pihole-password"})
	t.checkDevice(device)
	t.carry("pihole-password", "pihole.secretRef")
	t.carry("pihole-tls-skip-verify", "pihole.tls")
}

func (t *translation) usePihole(device v1alpha1.DeviceEndpoint, password secretKey) {
	t.spec.Pihole = &v1alpha1.PiholeBackend{DeviceEndpoint: device}
	if !password.from.Empty() {
		t.spec.Pihole.SecretRef = &v1alpha1.SecretRef{}
		t.useKeys(t.spec.Pihole.SecretRef, password)
	}
}

func (t *translation) useUniFi(device v1alpha1.DeviceEndpoint, env migrate.Environment) {
	t.spec.UniFi = &v1alpha1.UniFiBackend{DeviceEndpoint: device, Site: env["UNIFI_SITE"].Text}
	t.useKeys(&t.spec.UniFi.SecretRef, variableKey("apiKey", env, "UNIFI_API_KEY"))
	if strings.Count(t.spec.UniFi.Site, "-") == 4 {
		t.toDo("UNIFI_SITE is an id. Set unifi.site to the name in the address of the site's pages.")
	}
}

func (t *translation) useAdGuard(device v1alpha1.DeviceEndpoint, env migrate.Environment) {
	t.spec.AdGuard = &v1alpha1.AdGuardBackend{DeviceEndpoint: device}
	if !env["ADGUARD_USER"].Empty() {
		t.spec.AdGuard.SecretRef = &v1alpha1.SecretRef{}
		t.useKeys(t.spec.AdGuard.SecretRef, variableKey("username", env, "ADGUARD_USER"), variableKey("password", env, "ADGUARD_PASSWORD"))
	}
}
