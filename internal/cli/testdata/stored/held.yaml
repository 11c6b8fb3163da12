# Too many names went at once.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], builtin: {}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a, namespace: web}
spec: {rules: [{host: a.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
