# One object for each way in which k8s_gateway and Portico's defaults differ.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: lan, namespace: apps, annotations: {external-dns.alpha.kubernetes.io/target: tunnel.example}}
spec: {gatewayClassName: lan, listeners: [{name: web, port: 80, protocol: HTTP, hostname: "*.home.example"}]}
status: {addresses: [{type: IPAddress, value: 192.0.2.10}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: wan, namespace: apps, annotations: {external-dns.alpha.kubernetes.io/target: tunnel.example}}
spec: {gatewayClassName: wan, listeners: [{name: web, port: 80, protocol: HTTP, hostname: "*.home.example"}]}
status: {addresses: [{type: IPAddress, value: 192.0.2.11}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: apps}
spec: {hostnames: [app.home.example], parentRefs: [{name: lan}]}
status:
  parents:
    - parentRef: {name: lan}
      controllerName: gateways.example/controller
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: public, namespace: apps}
spec: {hostnames: [public.home.example], parentRefs: [{name: wan}]}
status:
  parents:
    - parentRef: {name: wan}
      controllerName: gateways.example/controller
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect, namespace: apps}
spec: {parentRefs: [{name: lan}]}
status:
  parents:
    - parentRef: {name: lan}
      controllerName: gateways.example/controller
      conditions: [{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: apps}
spec: {ingressClassName: lan, rules: [{host: app.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wiki, namespace: apps,
  annotations: {external-dns.alpha.kubernetes.io/hostname: extra.home.example, external-dns.alpha.kubernetes.io/controller: none,
    external-dns.alpha.kubernetes.io/ttl: "900"}}
spec: {ingressClassName: lan, rules: [{host: wiki.home.example}], tls: [{hosts: [tls.home.example]}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: short, namespace: apps}
spec: {ingressClassName: lan, rules: [{host: short}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other-class, namespace: apps}
spec: {ingressClassName: wan, rules: [{host: other-class.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.21}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ignored, namespace: apps, labels: {k8s-gateway.dns/ignore: "true"}}
spec: {ingressClassName: lan, rules: [{host: ignored.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.20}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: plain
  namespace: apps
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.30}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: named
  namespace: apps
  annotations: {coredns.io/hostname: "mqtt.home.example, broker", external-dns.alpha.kubernetes.io/hostname: unused.home.example}
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.31}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: external
  namespace: apps
  annotations: {external-dns.alpha.kubernetes.io/hostname: "games.home.example,wiki.home.example", external-dns.alpha.kubernetes.io/target: tunnel.example}
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.32}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: fixed
  namespace: apps
spec: {type: LoadBalancer, externalIPs: [192.0.2.34], ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.33}]}}
---
apiVersion: v1
kind: Service
metadata:
  name: inner
  namespace: apps
  annotations: {coredns.io/hostname: inner.home.example}
spec: {type: ClusterIP, ports: [{port: 80}]}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: nas, namespace: apps}
spec:
  endpoints:
    - {dnsName: nas.home.example, recordType: A, targets: [192.0.2.40]}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: tunnel, namespace: apps}
spec:
  endpoints:
    - {dnsName: tunnel.home.example, recordType: CNAME, targets: [tunnel.example]}
