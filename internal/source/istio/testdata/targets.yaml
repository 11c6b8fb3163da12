# Where the names of a Gateway point.
{apiVersion: v1, kind: Service, metadata: {name: own, namespace: net}, spec: {selector: {istio: a}, externalIPs: [192.0.2.1]}}
---
{apiVersion: v1, kind: Service, metadata: {name: metrics, namespace: net}, spec: {selector: {istio: a}}}
---
{apiVersion: v1, kind: Service, metadata: {name: lookalike, namespace: zoo}, spec: {selector: {istio: a}, externalIPs: [198.51.100.1]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: own-namespace, namespace: net}
spec: {selector: {istio: a}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [own-namespace.example]}]}
---
{apiVersion: v1, kind: Service, metadata: {name: real, namespace: istio-system}, spec: {selector: {istio: b}, externalIPs: [192.0.2.2]}}
---
{apiVersion: v1, kind: Service, metadata: {name: second, namespace: zoo}, spec: {selector: {istio: b}, externalIPs: [198.51.100.1]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: two-namespaces, namespace: net}
spec: {selector: {istio: b}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [two-namespaces.example]}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: annotated, namespace: net, annotations: {portico.dev/target: 203.0.113.1}}
spec: {selector: {istio: b}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [annotated.example]}]}
---
{apiVersion: v1, kind: Service, metadata: {name: public, namespace: net}, spec: {selector: {istio: c}, externalIPs: [203.0.113.3]}}
---
{apiVersion: v1, kind: Service, metadata: {name: internal, namespace: net}, spec: {selector: {istio: c}, externalIPs: [10.0.0.3]}}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: two-addresses, namespace: net}
spec: {selector: {istio: c}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [two-addresses.example]}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: no-selector, namespace: net}
spec: {selector: {}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [no-selector.example]}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: by-ingress, namespace: net, annotations: {external-dns.alpha.kubernetes.io/ingress: front}}
spec: {selector: {istio: a}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [by-ingress.example]}]}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: front, namespace: net}, status: {loadBalancer: {ingress: [{hostname: lb.example}]}}}
---
# Its Gateway's Service is gone, so nothing says that it is not exported to the pods.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: reinstalled, namespace: net}
spec: {selector: {istio: d}, servers: [{port: {number: 80, protocol: HTTP}, hosts: ["*"]}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: exported, namespace: net}
spec: {hosts: [exported.example], gateways: [reinstalled], exportTo: [istio-system]}
