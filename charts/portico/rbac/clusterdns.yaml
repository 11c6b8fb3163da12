---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: portico
rules:
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - list
- apiGroups:
  - portico.dev
  resources:
  - clusterdnses
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - portico.dev
  resources:
  - clusterdnses/status
  verbs:
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: portico
  namespace: kube-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - coredns
  - coredns-custom
  - rke2-coredns-rke2-coredns
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - kube-dns
  - node-local-dns
  - nodelocaldns
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resourceNames:
  - portico-coredns
  - portico-rke2-coredns-rke2-coredns
  resources:
  - configmaps
  verbs:
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - list
- apiGroups:
  - ""
  resourceNames:
  - portico-coredns-canary
  - portico-rke2-coredns-rke2-coredns-canary
  resources:
  - pods
  verbs:
  - delete
  - get
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  verbs:
  - list
