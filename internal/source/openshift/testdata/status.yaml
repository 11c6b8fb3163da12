apiVersion: v1
kind: Service
metadata: {name: router-default, namespace: openshift-ingress, labels: {ingresscontroller.operator.openshift.io/owning-ingresscontroller: default}}
spec: {type: LoadBalancer, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: lookalike, namespace: zoo, labels: {ingresscontroller.operator.openshift.io/owning-ingresscontroller: default}}
spec: {type: LoadBalancer, ports: [{name: http, port: 80}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: shards, namespace: shop, uid: "1"}
spec: {to: {name: web}, port: {targetPort: http}, host: shards.example}
status:
  ingress:
    - {host: shards.example, routerName: first, routerCanonicalHostname: first.lb.example, conditions: [{type: Admitted, status: "False", reason: HostAlreadyClaimed, message: taken}]}
    - {host: shards.example, routerName: default, routerCanonicalHostname: default.lb.example, conditions: [{type: Admitted, status: "True"}]}
    - {host: shards.example, routerName: third, routerCanonicalHostname: third.lb.example, conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: subdomain, namespace: shop, uid: "1"}
spec: {to: {name: web}, port: {targetPort: http}, subdomain: sub}
status:
  ingress:
    - {host: sub.a.example, routerName: default, routerCanonicalHostname: default.lb.example, conditions: [{type: Admitted, status: "True"}]}
    - {host: sub.b.example, routerName: third, routerCanonicalHostname: third.lb.example, conditions: [{type: Admitted, status: "True"}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: rejected, namespace: shop, uid: "1", annotations: {portico.dev/target: 192.0.2.7}}
spec: {to: {name: web}, port: {targetPort: http}, host: rejected.example}
status:
  ingress:
    - {host: rejected.example, routerName: default, routerCanonicalHostname: default.lb.example, conditions: [{type: Admitted, status: "False", reason: HostAlreadyClaimed, message: taken}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: undecided, namespace: shop, uid: "1", annotations: {portico.dev/target: 192.0.2.7}}
spec: {to: {name: web}, port: {targetPort: http}, host: undecided.example}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: manifest, namespace: shop, annotations: {portico.dev/target: 192.0.2.7, portico.dev/hostname: more.example}}
spec: {to: {name: web}, port: {targetPort: http}, host: manifest.example}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: wild, namespace: shop, uid: "1"}
spec: {to: {name: web}, port: {targetPort: http}, host: www.wild.example, wildcardPolicy: Subdomain, tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}}
status:
  ingress:
    - {host: www.wild.example, routerName: default, routerCanonicalHostname: default.lb.example, conditions: [{type: Admitted, status: "True"}]}
