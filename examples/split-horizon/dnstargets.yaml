# After the move: what `portico import external-dns --router firewall` prints, with dryRun taken out.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata:
  name: lan
spec:
  owner: homelab
  domains: [example.com]
  router: {name: firewall}
  ttl: 1h
  select:
    kinds: [HTTPRoute]
    gateways: [{name: internal}]
    recordTypes: [A, AAAA, CNAME]
  adopt:
    unmarked: IfIdentical
---
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata:
  name: public
spec:
  owner: homelab
  domains: [example.com]
  cloudflare:
    secretRef: {name: cloudflare, keys: {apiToken: api-token}}
    proxied: true
  ttl: 1s # Cloudflare's "automatic"
  select:
    kinds: [HTTPRoute]
    gateways: [{name: external}]
    recordTypes: [A, AAAA, CNAME]
  adopt:
    externalDNS: {owner: homelab, prefix: k8s.}
