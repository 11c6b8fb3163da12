# Needs a Secret "firewall" with the key password, the packages haproxy and frr, a peer group "metallb",
# and a LoadBalancer or NodePort Service ingress/traefik with a port "web".
apiVersion: portico.dev/v1alpha1
kind: Router
metadata:
  name: firewall
spec:
  pfsense:
    url: https://fw.home.example
    secretRef: {name: firewall}
  owner: homelab
  dryRun: true # Remove this once `portico plan` shows what you expect.
  haproxy:
    trustedNamespaces: [ingress]
    declared: {}
    ingresses:
      frontends: [http-80]
      backend: traefik
      select:
        hostRegex: '\.home\.example$'
  bgp:
    peerGroup: metallb
