# k8s_gateway as a cluster has it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: network}
spec:
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}}
    spec:
      containers:
        - name: dns
          image: registry.example/k8s_gateway:1.8.2
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: gateway}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: gateway, namespace: network}
data:
  Corefile: |
    .:1053 {
      k8s_gateway home.example {
        ttl 30
        resources HTTPRoute Ingress Service DNSEndpoint
        ingressClasses lan
        gatewayClasses lan
      }
      errors
    }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
  namespace: network
  labels: {app.kubernetes.io/managed-by: Helm, pool: lan}
  annotations: {metallb.io/ip-allocated-from-pool: lan, metallb.io/address-pool: lan, meta.helm.sh/release-name: gateway}
spec:
  type: LoadBalancer
  selector: {app: gateway}
  loadBalancerSourceRanges: [192.0.2.0/24]
  ports: [{port: 53, protocol: UDP, targetPort: 1053}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}
