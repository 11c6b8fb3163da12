# One object of each kind. The policy sets every section.
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: all}
spec:
  hosts: [{domains: [shop.example], namespaceSelector: {matchLabels: {team: shop}}}]
  anyHostNamespaces: [cert-manager]
  serviceTypes: [{types: [ExternalName], namespaceSelector: {matchLabels: {edge: "true"}}}]
  externalIPs: {allow: [192.0.2.0/24], deny: [192.0.2.1/32]}
  loadBalancerIPs: {allow: [192.0.2.0/24]}
  loadBalancerStatus: {allow: [192.0.2.0/24]}
  restrictedEndpoints: {networks: [10.244.0.0/16]}
  protectedNamespaces: [tenant]
  limitSecretReferences: {}
---
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: test, domains: [home.example], builtin: {}}
---
# Its Secret is missing, so nothing is dialled.
apiVersion: portico.dev/v1alpha1
kind: Router
metadata: {name: firewall}
spec: {pfsense: {url: "https://127.0.0.1:1", secretRef: {name: absent}}}
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {namespace: ingress, publish: {allowedSourceRanges: [192.0.2.0/24]}}
---
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata: {name: default}
spec: {zones: [{name: corp.example, forward: [127.0.0.1]}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: tenant}
---
apiVersion: v1
kind: Service
metadata: {name: balancer, namespace: tenant}
spec: {type: LoadBalancer, ports: [{port: 80}]}
---
# The tenant may write what the policy guards, and has no exemption.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenant}
rules:
  - {apiGroups: [""], resources: [endpoints, namespaces, pods, services, services/status], verbs: [create, patch, delete]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenant}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: tenant}]
