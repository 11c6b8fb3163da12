# Neither backend can be read.
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: firewall}
spec:
  pfsense: {url: "https://127.0.0.1:1", secretRef: {name: missing}}
  owner: lab
  bgp: {peerGroup: metallb}
---
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], router: {name: firewall}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: web}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
