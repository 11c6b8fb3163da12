# Put in your own domains and networks, look at status.violations, and then change the action to Deny.
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata:
  name: default
spec:
  action: Warn
  hosts:
    - domains: [shop.example]
      namespaceSelector:
        matchLabels:
          team: shop
  anyHostNamespaces: [ingress] # It holds the shared Gateway.
  serviceTypes:
    - types: [LoadBalancer, NodePort, ExternalName]
      namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [ingress, portico-system]}
  externalIPs:
    allow: [192.0.2.0/24]
    deny: [192.0.2.1/32] # The router.
  loadBalancerIPs:
    allow: [192.0.2.64/26]
  loadBalancerStatus:
    allow: [192.0.2.64/26]
  restrictedEndpoints:
    networks: [10.244.0.0/16, 10.96.0.0/12] # The pod and Service networks.
  protectedNamespaces: [ingress, portico-system]
  limitSecretReferences:
    namespaceSelector:
      matchLabels:
        tenant: "true"
