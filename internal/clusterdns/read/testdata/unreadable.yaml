# A ConfigMap that cannot be read is not a missing one.
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}, data: [Corefile]}
