---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico
rules:
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
  - patch
- apiGroups:
  - portico.dev
  resources:
  - clusterdnses
  - dnstargets
  - exposurepolicies
  - ingresscontrollers
  - routers
  verbs:
  - list
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico
  namespace: portico-system
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - apps
  resourceNames:
  - portico
  resources:
  - deployments/scale
  verbs:
  - patch
- apiGroups:
  - batch
  resourceNames:
  - portico-uninstall
  resources:
  - jobs
  verbs:
  - get
