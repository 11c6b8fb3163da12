---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico
rules:
- apiGroups:
  - portico.dev
  resources:
  - clusterdnses
  verbs:
  - get
  - list
  - watch
