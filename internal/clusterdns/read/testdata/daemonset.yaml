# The platform's Deployment is scaled to nothing, and a DaemonSet has taken its place.
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  replicas: 0
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers: [{name: coredns, volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-on-nodes, namespace: kube-system}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers: [{name: coredns, volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
---
{apiVersion: v1, kind: Pod, metadata: {name: running, namespace: kube-system, labels: {app: dns}}}
