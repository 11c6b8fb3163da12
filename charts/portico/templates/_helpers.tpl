{{/* Names are fixed: the kinds are cluster-scoped, so a cluster has one Portico, and Helm refuses a second release. */}}

{{- define "portico.labels" -}}
app.kubernetes.io/name: portico
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | trunc 63 | trimAll "-_." | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{/* `portico prepare-uninstall` finds the pods by these too. */}}
{{- define "portico.selector" -}}
app.kubernetes.io/name: portico
app.kubernetes.io/component: operator
{{- end }}

{{/* Not empty if pods without the sidecars answer DNS queries too. A pod is unready while any of its containers is. */}}
{{- define "portico.hasDNSPods" -}}
{{- if and .Values.dnsService.enabled .Values.sidecars }}true{{ end }}
{{- end }}

{{/* Selects both kinds of pod. The operator's stay selected, so no upgrade leaves a Service without ready ones. */}}
{{- define "portico.serviceSelector" -}}
{{- include "portico.hasDNSPods" . | empty | ternary (include "portico.selector" .) "app.kubernetes.io/name: portico" }}
{{- end }}

{{/* Takes root, and optionally name, namespace ("" for a cluster-scoped object), labels and annotations. */}}
{{- define "portico.metadata" -}}
metadata:
  name: {{ .name | default "portico" | quote }}
  {{- with hasKey . "namespace" | ternary .namespace .root.Release.Namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- merge (include "portico.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The parts that are switched on, with commas. The chart has a part if it has that part's generated RBAC. */}}
{{- define "portico.parts" -}}
{{- $known := list }}
{{- range $path, $_ := .Files.Glob "rbac/*.yaml" }}
{{- $known = append $known (base $path | trimSuffix ".yaml") }}
{{- end }}
{{- $known = without $known "base" "uninstall" | sortAlpha }}
{{- $enabled := list }}
{{- range $name, $part := .Values.parts }}
{{- if not (has $name $known) }}
{{- fail (printf "parts.%s is not a part; choose from %s" $name (join ", " $known)) }}
{{- else if $part.enabled }}
{{- $enabled = append $enabled $name }}
{{- end }}
{{- end }}
{{- join "," $enabled | required "no part is switched on; set parts.dns.enabled, or another, to true" }}
{{- end }}

{{- define "portico.restricted" -}}
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
{{- end }}

{{/* A pushed chart names its image in annotations, because --reuse-values would carry a default of values.yaml into the next version. */}}
{{- define "portico.image" -}}
{{- $missing := "set image.repository and image.tag, or install the chart that `make publish` pushes, which has them" }}
{{- $repository := .Values.image.repository | default (index .Chart.Annotations "portico.dev/image-repository") | required $missing }}
{{- $tag := .Values.image.tag | default (index .Chart.Annotations "portico.dev/image-tag") | required $missing }}
{{- printf "%s:%s" $repository $tag }}
{{- end }}

{{/* What the operator's container and the hook's share. */}}
{{- define "portico.container" -}}
name: portico
image: {{ include "portico.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy | quote }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- include "portico.restricted" . | nindent 2 }}
  readOnlyRootFilesystem: true
{{- end }}

{{/*
Portico's image names its user by number, and needs no id here. A sidecar's image may name root, and a volume may need a group.
OpenShift assigns the ids itself, and refuses others.
*/}}
{{- define "portico.podSecurityContext" -}}
{{- $context := dict }}
{{- if and (or .Values.sidecars .Values.extraVolumes) (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
{{- $context = dict "runAsUser" 65532 "runAsGroup" 65532 "fsGroup" 65532 }}
{{- end }}
{{- range $key, $value := .Values.podSecurityContext }}
{{- $context = kindIs "invalid" $value | ternary (omit $context $key) (set $context $key $value) }}
{{- end }}
{{- toYaml $context }}
{{- end }}

{{/* What the operator's pod and the hook's share. */}}
{{- define "portico.pod" -}}
enableServiceLinks: false
securityContext: {{- include "portico.podSecurityContext" . | nindent 2 }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/*
The roles in rbac/<role>.yaml, bound to a ServiceAccount. Takes root, role, account and optionally annotations.
In the markers, portico-system stands for the release's namespace. Any other namespace is meant as written.
*/}}
{{- define "portico.roles" -}}
{{- range $document := regexSplit "(?m)^---" (printf "rbac/%s.yaml" .role | .root.Files.Get) -1 }}
{{- with fromYaml $document }}
{{- $name := printf "portico-%s" $.role }}
{{- $namespace := .metadata.namespace | default "" }}
{{- if eq $namespace "portico-system" }}
{{- $namespace = $.root.Release.Namespace }}
{{- else if $namespace }}
{{- $name = printf "%s-%s" $name $namespace }}
{{- end }}
{{- $metadata := include "portico.metadata" (dict "root" $.root "name" $name "namespace" $namespace "annotations" $.annotations) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ $metadata }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
