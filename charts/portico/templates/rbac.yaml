apiVersion: v1
kind: ServiceAccount
{{ include "portico.metadata" (dict "root" . "annotations" (.Values.serviceAccount).annotations) }}
{{- range $role := prepend (include "portico.parts" . | splitList ",") "base" }}
{{- include "portico.roles" (dict "root" $ "role" $role "account" "portico") }}
{{- end }}
