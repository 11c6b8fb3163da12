# An installation with all six plugins, and the objects that it works from.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller}
spec:
  selector: {matchLabels: {app: kpc}}
  template:
    metadata: {labels: {app: kpc}}
    spec:
      containers:
        - name: controller
          image: registry.example/kubernetes-pfsense-controller:v0.5.14
          env:
            - {name: PFSENSE_URL, value: "https://fw.home.example"}
            - {name: PFSENSE_INSECURE, value: "True"}
            - name: PFSENSE_PASSWORD
              valueFrom: {secretKeyRef: {name: kubernetes-pfsense-controller, key: pfsense-password}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller}
stringData: {pfsense-password: hush-firewall}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-config}
data:
  config: |
    controller-id: lab
    enabled: true
    plugins:
      metallb:
        enabled: true
        nodeLabelSelector: "!edge"
        nodeFieldSelector:
        bgp-implementation: frr
        options:
          openbgp: {template: {md5sigpass: hush-openbgpd}}
          frr:
            template: {peergroup: metallb, password: hush-bgp, password_type: frr, updatesource: }
      haproxy-declarative:
        enabled: true
      haproxy-ingress-proxy:
        enabled: yes
        ingressLabelSelector:
        ingressFieldSelector: metadata.namespace!=test
        defaultFrontend: http-80
        defaultBackend: traefik
        allowedHostRegex: '/\.shop\.example$$/i'
      pfsense-dns-services:
        enabled: true
        serviceLabelSelector:
        dnsBackends: {unbound: {enabled: true}, dnsmasq: {enabled: true}}
      pfsense-dns-ingresses:
        enabled: true
        defaultEnabled: true
        allowedHostRegex: '/\.home\.example$/'
        dnsBackends: {unbound: {enabled: true}, dnsmasq: {enabled: false}}
      pfsense-dns-haproxy-ingress-proxy:
        enabled: true
        dnsBackends: {unbound: {enabled: true}, dnsmasq: {enabled: true}}
        frontends:
          http-80: {hostname: http-80.k8s}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: kubernetes-pfsense-controller-store}
data:
  pfsense-dns-services: |
    {"managed_hosts": {"mqtt.iot.example": {"resource": {"namespace": "infra", "name": "traefik"}}}}
  pfsense-dns-ingresses: |
    {"managed_hosts": {"wiki.home.example": {"resource": {"namespace": "wiki", "name": "wiki"}},
      "gone.home.example": {"resource": {"namespace": "wiki", "name": "gone"}}}}
  pfsense-dns-haproxy-ingress-proxy: |
    {"managed_hosts": {"http-80.k8s": ["www.shop.example", "api.shop.example", "admin.shop.example"]}}
  haproxy-declarative: |
    {"managed_backends": {"traefik": {"resource": {"namespace": "infra", "name": "haproxy"}}},
      "managed_frontends": {"http-80": {"resource": {"namespace": "infra", "name": "haproxy"}}}}
  haproxy-ingress-proxy: |
    {"managed_frontends": {
      "http-80-shop-www-lab": {"resource": {"namespace": "shop", "name": "www"}, "acls": []},
      "http-80-shop-api-lab": {"resource": {"namespace": "shop", "name": "api"}, "acls": []},
      "tls-443-shop-api-lab": {"resource": {"namespace": "shop", "name": "api"}, "acls": []},
      "http-80-office-admin-lab": {"resource": {"namespace": "office", "name": "admin"}, "acls": []}}}
  metallb: |
    {"frr": {"managed_neighbors": {"kpc-192.0.2.21": {"resource": {"name": "one"}}, "kpc-2001:db8::22": {"resource": {"name": "two"}}}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: infra, name: haproxy, labels: {pfsense.org/type: declarative}}
data:
  data: |
    resources:
      - type: backend
        definition: {name: traefik, balance: leastconn, monitor_uri: }
        ha_servers:
          - {type: node-service, serviceName: traefik, servicePort: 80, definition: {status: active}}
      - type: frontend
        definition:
          name: http-80
          type: http
          status: active
          a_extaddr: {item: [{extaddr: lan_ipv4, extaddr_port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: infra, name: traefik, annotations: {dns.pfsense.org/hostname: mqtt.iot.example}}
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: wiki, name: wiki}
spec:
  tls: [{hosts: [certificate-only.home.example]}]
  rules:
    - host: wiki.home.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: www}
spec:
  rules:
    - host: www.shop.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: api
  annotations:
    haproxy-ingress-proxy.pfsense.org/frontend: http-80, tls-443
    haproxy-ingress-proxy.pfsense.org/backend: legacy
spec:
  rules:
    - host: api.shop.example
      http: {paths: [{path: /v1, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: office
  name: admin
  annotations:
    haproxy-ingress-proxy.pfsense.org/frontendDefinitionTemplate: |
      {"ha_acls": {"item": [{"name": "private", "expression": "custom", "value": "path_beg /private"}]},
        "a_actionitems": {"item": [{"action": "http-request_deny", "acl": "private"}]}}
spec:
  rules:
    - host: admin.shop.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: v1
kind: Node
metadata: {name: one}
status: {addresses: [{type: InternalIP, address: 192.0.2.21}]}
---
apiVersion: v1
kind: Node
metadata: {name: two}
status: {addresses: [{type: InternalIP, address: "2001:db8::22"}]}
---
apiVersion: v1
kind: Node
metadata: {name: three, labels: {edge: "true"}}
status: {addresses: [{type: InternalIP, address: 192.0.2.23}]}
