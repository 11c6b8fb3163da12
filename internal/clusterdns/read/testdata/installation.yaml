# Of two Deployments that mount the ConfigMap, the one with its name counts, with its Services and its running pods.
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        kubernetes cluster.local
        forward . 10.96.0.10
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: backup, namespace: kube-system}
spec:
  template:
    spec:
      containers: [{name: copy, volumeMounts: [{name: config, mountPath: /config}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers: [{name: coredns, volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec: {selector: {app: dns}, clusterIP: 10.96.0.10, ports: [{port: 53}]}
---
{apiVersion: v1, kind: Service, metadata: {name: no-selector, namespace: kube-system}}
---
{apiVersion: v1, kind: Pod, metadata: {name: running, namespace: kube-system, labels: {app: dns}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: failed, namespace: kube-system, labels: {app: dns}}, status: {phase: Failed}}
---
{apiVersion: v1, kind: Pod, metadata: {name: another, namespace: kube-system, labels: {app: web}}}
---
# The warning is accepted, and the loop is an error all the same.
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata: {name: default}
spec: {acceptWarnings: [MissingReload], zones: [{name: corp.example, forward: [192.0.2.54]}]}
