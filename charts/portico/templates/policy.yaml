{{- $name := "portico-no-external-ips" }}
{{- $served := .Capabilities.APIVersions.Has "portico.dev/v1alpha1/ExposurePolicy" }}
{{- $annotations := dict }}
{{- if .Values.policy.noExternalIPs }}
{{- if not (include "portico.parts" . | splitList "," | has "policy") }}
{{- fail "policy.noExternalIPs needs parts.policy.enabled=true, or nothing would enforce it" }}
{{- end }}
{{- /* Like every other policy, it outlasts the release. The first two let a later upgrade take over what the operator made. */}}
{{- $annotations = dict "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace "helm.sh/resource-policy" "keep" }}
{{- else if and $served (lookup "portico.dev/v1alpha1" "ExposurePolicy" "" $name | dig "metadata" "annotations" "meta.helm.sh/release-name" "" | eq .Release.Name) }}
{{- /* Switched off. Helm deletes neither what is kept nor what the operator made, but it does delete a hook's namesake. */}}
{{- $annotations = dict "helm.sh/hook" "post-install,post-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- end }}
{{- if and $annotations $served }}
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
{{ include "portico.metadata" (dict "root" . "name" $name "namespace" "" "annotations" $annotations) }}
spec: {{ .Values.policy.noExternalIPs | ternary "{externalIPs: {}}" "{}" }}
{{- else if $annotations }}
{{- /* Helm cannot wait for a CRD of the same release, even for a hook. So this asks the operator. See internal/policy/controller/chart.go. */}}
apiVersion: v1
kind: ConfigMap
{{ include "portico.metadata" (dict "root" . "name" $name) }}
data:
  release: {{ .Release.Name | quote }}
{{- end }}
