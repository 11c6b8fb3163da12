# Without a namespace, the first is in default too.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], builtin: {}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app}
spec: {rules: [{host: one.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: default}
spec: {rules: [{host: two.home.example}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
