package externaldns

import "strings"

// shape is how a flag takes its value. The zero shape belongs to an unknown flag.
type shape int

const (
	single shape = iota + 1
	repeated
	toggle
)

// group is some flags with the same verdict. Their names are separated by spaces, and "name=value"
// gives a value that changes nothing. Without one, that is the empty text, or false for a toggle.
type group struct {
	singles, lists, toggles string

	// verdict is Carried for the flags that the translation reads and reports itself.
	verdict Verdict
	why     string
	// needs lists the sources, providers and registries of which one must be in use for the flags to matter.
	needs string
}

const routeSources = "gateway-httproute gateway-grpcroute gateway-tlsroute gateway-tcproute gateway-udproute"

const legacyTraefik = "Portico does not read the group traefik.containo.us; those records stay, and are no longer updated"

// groups holds every flag of external-dns v0.22, and those of earlier releases that were not for a cloud provider.
var groups = []group{
	{
		verdict: Carried,
		singles: `provider policy registry min-ttl namespace label-filter annotation-filter annotation-prefix
			gateway-name gateway-namespace gateway-label-filter regex-domain-filter regex-domain-exclusion
			txt-owner-id txt-prefix txt-suffix txt-wildcard-replacement txt-encrypt-aes-key
			rfc2136-port rfc2136-tsig-keyname rfc2136-tsig-secret rfc2136-tsig-secret-alg rfc2136-min-ttl
			webhook-provider-url webhook-provider-read-timeout webhook-provider-write-timeout
			aws-zone-type aws-assume-role azure-config-file azure-resource-group azure-subscription-id azure-user-assigned-identity-client-id
			google-project google-zone-visibility pihole-server pihole-password pihole-api-version`,
		lists: `source ingress-class service-type-filter managed-record-types exclude-record-types fqdn-template
			domain-filter exclude-domains zone-id-filter target-net-filter exclude-target-net rfc2136-host rfc2136-zone
			aws-profile zone-name-filter`,
		toggles: `dry-run gateway-listener-sets publish-internal-services ignore-ingress-rules-spec ignore-ingress-tls-spec combine-fqdn-annotation
			txt-encrypt-enabled cloudflare-proxied rfc2136-insecure rfc2136-axfr rfc2136-tsig-axfr
			aws-prefer-cname aws-zone-match-parent pihole-tls-skip-verify traefik-disable-legacy traefik-disable-new`,
	},

	{
		verdict: NoEffect, why: "logging, timing and tuning",
		singles: `log-format log-level metrics-address interval min-event-sync-interval provider-cache-time txt-cache-interval
			batch-change-size batch-change-interval request-timeout kube-api-request-timeout kube-api-qps kube-api-burst
			cloudflare-dns-records-per-page cloudflare-zones-per-page rfc2136-batch-change-size rfc2136-load-balancing-strategy
			webhook-provider-read-header-timeout webhook-provider-idle-timeout webhook-provider-max-body-size
			aws-batch-change-size aws-batch-change-size-bytes aws-batch-change-size-values aws-batch-change-interval aws-api-retries
			aws-zones-cache-duration azure-zones-cache-duration azure-maxretries-count google-batch-change-size google-batch-change-interval`,
		lists:   `events-emit`,
		toggles: `events once listen-endpoint-events txt-new-format-only`,
	},
	{
		verdict: NoEffect, why: "for sources that Portico lacks",
		singles: `skipper-routegroup-groupversion connector-source-server pod-source-domain contour-load-balancer`,
		lists:   `gloo-namespace unstructured-resource`,
		toggles: `ignore-non-host-network-pods`,
	},
	{
		verdict: NoEffect, why: "details of a feature that another flag turns on",
		singles: `cloudflare-custom-hostnames-min-tls-version cloudflare-custom-hostnames-certificate-authority
			rfc2136-kerberos-username rfc2136-kerberos-password rfc2136-kerberos-realm tls-ca tls-client-cert tls-client-cert-key
			crd-registry-namespace dynamodb-region dynamodb-table`,
		toggles: `rfc2136-skip-tls-verify force-default-targets`,
	},
	{
		verdict: NoEffect, why: "for other providers",
		singles: `alibaba-cloud-config-file alibaba-cloud-zone-type coredns-prefix
			oci-config-file oci-compartment-ocid oci-zone-scope oci-zones-cache-duration ovh-endpoint ovh-api-rate-limit
			pdns-server pdns-server-id pdns-api-key ns1-endpoint ns1-min-ttl godaddy-api-key godaddy-api-secret godaddy-api-ttl
			exoscale-apienv exoscale-apizone exoscale-apikey exoscale-apisecret exoscale-zones-cache-duration`,
		lists: `aws-sd-create-tag inmemory-zone`,
		toggles: `aws-sd-service-cleanup coredns-strictly-owned
			oci-auth-instance-principal ovh-enable-cname-relative pdns-skip-tls-verify ns1-ignoressl godaddy-api-ote`,
	},

	{verdict: NotCarried, toggles: "traefik-enable-legacy", needs: "traefik-proxy", why: legacyTraefik},
	{verdict: NotCarried, toggles: "aws-evaluate-target-health", needs: "aws", why: "adopted alias records keep it, and new ones do not evaluate their target's health"},
	{verdict: NotCarried, toggles: "create-ptr rfc2136-create-ptr", why: "Portico writes no PTR records; those that exist stay as they are"},
	{verdict: NotCarried, singles: "compatibility", needs: "service", why: "the legacy annotations are not read; their records stay as they are"},
	{
		verdict: NotCarried, singles: "migrate-from-txt-owner", needs: "txt",
		why: "records that still have the earlier owner id are left alone; let external-dns finish moving them first",
	},
	{verdict: NotCarried, singles: "cloudflare-record-comment", needs: "cloudflare", why: "Portico does not write this comment"},
	{verdict: NotCarried, toggles: "cloudflare-custom-hostnames", needs: "cloudflare", why: "custom hostnames are no longer made or removed"},

	{verdict: Failed, singles: "server kubeconfig", why: "external-dns may read another cluster, and Portico would publish the names of its own"},
	{verdict: Failed, toggles: "webhook-server", why: "this is a provider for another controller, and publishes nothing itself"},
	{verdict: Failed, toggles: "ignore-hostname-annotation", why: "Portico would also publish the names in hostname annotations"},
	{verdict: Failed, lists: "default-targets", why: "names would point at their objects' own addresses; use target annotations"},
	{verdict: Failed, lists: "target-template fqdn-target-template", why: "Portico has no template for targets, so names would point elsewhere"},
	{verdict: Failed, lists: "nat64-networks", why: "names would lose the A records that are made from their AAAA records"},
	{verdict: Failed, lists: "aws-zone-tags", needs: "aws", why: "Portico would also write to the zones that lack these tags, unless you set route53.zoneIDs"},
	{verdict: Failed, singles: "aws-assume-role-external-id", needs: "aws", why: "Portico sends no external id, so the role must trust it without one"},
	{verdict: Failed, singles: "openshift-router-name", needs: "openshift-route", why: "names would point at the first router that has admitted them"},
	{verdict: Failed, toggles: "prefer-alias", needs: "webhook aws", why: "ALIAS records would become CNAMEs"},
	{
		verdict: Failed, toggles: "resolve-service-load-balancer-hostname", needs: "service",
		why: "a load balancer's host name would become a CNAME, in place of its addresses",
	},
	{verdict: Failed, toggles: "publish-host-ip", needs: "service", why: "headless Services would point at their pods, in place of their nodes"},
	{
		verdict: Failed, toggles: "always-publish-not-ready-addresses", needs: "service",
		why: "headless Services would lose their unready addresses; set publishNotReadyAddresses on them",
	},
	{verdict: Failed, toggles: "exclude-unschedulable=true", needs: "node service", why: "Portico leaves cordoned nodes out"},
	{
		verdict: Failed, toggles: "expose-internal-ipv6", needs: "node service",
		why: "a node with an external address would lose its internal IPv6 addresses",
	},
	{
		verdict: Failed, singles: "crd-source-apiversion=externaldns.k8s.io/v1alpha1 crd-source-kind=DNSEndpoint", needs: "crd",
		why: "Portico would read DNSEndpoints of externaldns.k8s.io/v1alpha1, which this installation does not",
	},
	{
		verdict: Failed, singles: "cloudflare-region-key", toggles: "cloudflare-regional-services", needs: "cloudflare",
		why: "new names would not be confined to a region",
	},
	{verdict: Failed, toggles: "rfc2136-use-tls", needs: "rfc2136", why: "Portico would send updates and transfers without TLS"},
	{verdict: Failed, toggles: "rfc2136-gss-tsig", needs: "rfc2136", why: "Portico has no Kerberos, and would send updates unsigned"},
}

// flag is one row of the table.
type flag struct {
	*group

	shape   shape
	neutral string
}

var flags = indexFlags()

func indexFlags() map[string]flag {
	index := map[string]flag{}
	for g := range groups {
		group := &groups[g]
		for shape, names := range map[shape]string{single: group.singles, repeated: group.lists, toggle: group.toggles} {
			for entry := range strings.FieldsSeq(names) {
				name, neutral, given := strings.Cut(entry, "=")
				if shape == toggle && !given {
					neutral = "false"
				}
				index[name] = flag{group, shape, neutral}
			}
		}
	}
	return index
}
