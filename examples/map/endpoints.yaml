# On a cluster, Kubernetes writes these.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: portico-public, namespace: ingress, labels: {kubernetes.io/service-name: portico-public}}
addressType: IPv4
ports: [{name: http, port: 80}, {name: https, port: 443}]
endpoints: [{addresses: [10.244.0.11]}, {addresses: [10.244.0.12]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: portico-office, namespace: ingress, labels: {kubernetes.io/service-name: portico-office}}
addressType: IPv4
ports: [{name: http, port: 80}, {name: https, port: 443}]
endpoints: [{addresses: [10.244.0.13]}, {addresses: [10.244.0.14]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: site, namespace: web, labels: {kubernetes.io/service-name: site}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.244.0.15]}, {addresses: [10.244.0.16]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: storefront, namespace: shop, labels: {kubernetes.io/service-name: storefront}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.244.0.17]}, {addresses: [10.244.0.18]}, {addresses: [10.244.0.19]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: checkout, namespace: shop, labels: {kubernetes.io/service-name: checkout}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.244.0.20], conditions: {ready: false}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: api, namespace: shop, labels: {kubernetes.io/service-name: api}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.244.0.21]}, {addresses: [10.244.0.22]}, {addresses: [10.244.0.23]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: sftp, namespace: partners, labels: {kubernetes.io/service-name: sftp}}
addressType: IPv4
ports: [{port: 22}]
endpoints: [{addresses: [10.244.0.24]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: grafana, namespace: monitoring, labels: {kubernetes.io/service-name: grafana}}
addressType: IPv4
ports: [{port: 3000}]
endpoints: [{addresses: [10.244.0.25]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: forgejo, namespace: tools, labels: {kubernetes.io/service-name: forgejo}}
addressType: IPv4
ports: [{port: 3000}]
endpoints: [{addresses: [10.244.0.26]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: wiki, namespace: tools, labels: {kubernetes.io/service-name: wiki}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.244.0.27]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: mqtt, namespace: factory, labels: {kubernetes.io/service-name: mqtt}}
addressType: IPv4
ports: [{port: 1883}]
endpoints: [{addresses: [10.244.0.28]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: postgres, namespace: data, labels: {kubernetes.io/service-name: postgres}}
addressType: IPv4
ports: [{port: 5432}]
endpoints: [{addresses: [10.244.0.29]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: debug, namespace: shop, labels: {kubernetes.io/service-name: debug}}
addressType: IPv4
ports: [{port: 6060}]
endpoints: [{addresses: [10.244.0.30]}]
