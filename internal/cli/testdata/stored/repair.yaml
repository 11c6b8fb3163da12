# Every name is published, but the stored zones lack a domain.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example, lab.example], builtin: {}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: web}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: b, namespace: web}
spec: {rules: [{host: b.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: c, namespace: web}
spec: {rules: [{host: c.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.3}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: d, namespace: web}
spec: {rules: [{host: d.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.4}]}}
