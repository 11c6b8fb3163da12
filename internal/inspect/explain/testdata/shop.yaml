# A shop behind a controller that Portico runs, and a blog behind one that it does not.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: homelab, domains: [home.example], builtin: {}}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {domain: apps.home.example}
status:
  addresses: [10.0.0.80]
  serving: {engine: Traefik, className: public}
  conditions:
    - {type: Ready, status: "True", reason: Serving, message: serving, lastTransitionTime: "2030-01-01T00:00:00Z"}
    - {type: Available, status: "True", reason: Serving, message: serving, lastTransitionTime: "2030-01-01T00:00:00Z"}
---
apiVersion: v1
kind: Service
metadata: {name: portico-public, namespace: ingress}
spec: {type: LoadBalancer, selector: {app: traefik}, loadBalancerSourceRanges: [10.0.0.0/8], ports: [{name: http, port: 80}, {name: https, port: 443}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}} # public
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: traefik, namespace: ingress, labels: {kubernetes.io/service-name: portico-public}}
endpoints: [{addresses: [10.244.0.2]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: shop, annotations: {team: shop}}
spec:
  ingressClassName: public
  tls: [{hosts: [shop.home.example], secretName: good}, {hosts: [old.home.example], secretName: gone}]
  rules:
    - host: shop.home.example
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /api/, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}
          - {path: /api, pathType: Exact, backend: {service: {name: web, port: {name: http}}}}
          - {path: /static, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 81}}}}
    - host: old.home.example
      http: {paths: [{path: /v1, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
    - host: "*.shop.home.example"
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
    - host: xn--bcher-kva.shop.home.example
      http: {paths: [{path: /books, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.80}]}} # site
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, namespace: shop, labels: {kubernetes.io/service-name: web}}
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.244.0.5], conditions: {ready: true}}, {addresses: [10.244.0.6], conditions: {ready: false}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx, labels: {app.kubernetes.io/name: ingress-nginx}}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: v1
kind: Service
metadata: {name: nginx, namespace: edge, labels: {app.kubernetes.io/name: ingress-nginx}, annotations: {networking.gke.io/load-balancer-type: Internal}}
spec: {type: LoadBalancer, selector: {app: nginx}, ports: [{port: 80, name: http}, {port: 443, name: https}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.81}]}} # nginx
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: nginx, namespace: edge, labels: {kubernetes.io/service-name: nginx}}
endpoints: [{addresses: [10.244.0.3]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: shop, annotations: {team: blog}}
spec:
  ingressClassName: nginx
  rules:
    - host: blog.home.example
      http: {paths: [{path: "/posts/[0-9]+", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
    - http: {paths: [{path: /any, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.81}]}} # blog
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: main, namespace: shop}
spec:
  gatewayClassName: envoy
  listeners: [{name: tls, protocol: HTTPS, port: 443, hostname: "*.home.example", tls: {certificateRefs: [{name: good}]}}]
status: {addresses: [{value: 10.0.0.82}], conditions: [{type: Programmed, status: "True", reason: NoResources, message: full}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: pay, namespace: shop}
spec:
  parentRefs: [{name: main }]
  hostnames: [pay.home.example]
  rules:
    - backendRefs: [{name: web, port: 80}, {name: next, port: 80, weight: 0}]
    - {matches: [{path: {value: /beta}, headers: [{name: tester, value: "1"}]}], backendRefs: [{name: beta, port: 80}]}
status: {parents: [{parentRef: {name: main}, conditions: [{type: Accepted, status: "True", reason: NotAllowedByListeners, message: no way}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop, annotations: {external-dns.alpha.kubernetes.io/hostname: db.home.example}}
spec: {type: LoadBalancer, selector: {app: db}, ports: [{name: sql, port: 5432}, {name: admin, port: 9000}]}
status: {loadBalancer: {ingress: [{ip: 10.0.0.83}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db, namespace: shop, labels: {kubernetes.io/service-name: db}}
ports: [{name: sql, port: 5432}]
endpoints: [{addresses: [10.244.0.7]}]
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: extras, namespace: shop}
spec:
  endpoints:
    - {dnsName: nas.home.example, recordType: A, targets: [10.0.0.9]}
    - {dnsName: store.home.example, recordType: CNAME, targets: [shop.home.example]}
