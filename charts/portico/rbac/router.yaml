---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  - nodes
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - routers.portico.dev
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - list
  - watch
- apiGroups:
  - portico.dev
  resources:
  - exposurepolicies
  verbs:
  - list
  - watch
- apiGroups:
  - portico.dev
  resources:
  - routers
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - portico.dev
  resources:
  - routers/status
  verbs:
  - update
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
  - configmaps
  verbs:
  - create
  - list
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - list
  - watch
