{{/* How commands have the operator read a backend. See internal/operator/reader. */}}
{{- $metadata := include "portico.metadata" (dict "root" . "name" "portico-reader") -}}
apiVersion: v1
kind: Service
{{ include "portico.metadata" (dict "root" . "name" "portico-reader" "annotations" (dict "portico.dev/dns" "false")) }}
spec:
  clusterIP: None
  selector: {{- include "portico.selector" . | nindent 4 }}
  ports:
    - {name: reader, port: 7980, targetPort: reader, protocol: TCP}
---
# It has no rights. A token of it only shows the operator that the caller was allowed to get one.
apiVersion: v1
kind: ServiceAccount
{{ $metadata }}
automountServiceAccountToken: false
---
# Bind it to those who may see what the backends hold.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ $metadata }}
rules:
  - {apiGroups: [""], resources: [services/proxy], resourceNames: ["https:portico-reader:reader"], verbs: [get]}
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [portico-reader], verbs: [create]}
