{{- /* All of this exists only while `helm uninstall` runs. The hook has its own account, so the operator needs none of its rights. */}}
{{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $name := "portico-uninstall" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "portico.metadata" (dict "root" . "name" $name "annotations" $hook) }}
{{- include "portico.roles" (dict "root" . "role" "uninstall" "account" $name "annotations" $hook) }}
---
apiVersion: batch/v1
kind: Job
{{ include "portico.metadata" (dict "root" . "name" $name "annotations" (merge (dict "helm.sh/hook-weight" "1") $hook)) }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 180
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/component" "uninstall") (include "portico.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
    spec:
      {{- include "portico.pod" . | nindent 6 }}
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      containers:
        - {{ include "portico.container" . | indent 10 | trim }}
          args:
            - prepare-uninstall
            - --hook
            - {{ printf "--namespace=%s" .Release.Namespace | quote }}
