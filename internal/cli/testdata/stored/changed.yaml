# Each kind of change to a name.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], builtin: {}, deletionLimit: 5}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: web}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.9}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: b, namespace: web, annotations: {portico.dev/ttl: "120"}}
spec: {rules: [{host: b.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: renamed, namespace: web}
spec: {rules: [{host: c.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.3}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: e, namespace: web}
spec: {rules: [{host: e.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.5}]}}
