# Problems of valid names and of an invalid one, a name outside every domain, and one in only one of two targets.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], builtin: {}, dryRun: true}
---
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lab}
spec: {owner: lab, domains: [lab.example], builtin: {}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: web}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: b, namespace: other}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: no-address, namespace: web}
spec: {rules: [{host: no-address.home.example}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: invalid, namespace: web}
spec: {rules: [{host: under..home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.3}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: outside, namespace: web}
spec: {rules: [{host: outside.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.4}]}}
