{{- $component := dict "app.kubernetes.io/component" "metrics" -}}
apiVersion: v1
kind: Service
{{ include "portico.metadata" (dict "root" . "name" "portico-metrics" "labels" $component) }}
spec:
  selector: {{- include "portico.serviceSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 7979, targetPort: portico-http, protocol: TCP}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "portico.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: portico
      {{- toYaml $component | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval | quote }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "portico.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
spec: {{- .Files.Get "alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if (.Values.grafanaDashboard).enabled }}
{{- $dashboard := .Values.grafanaDashboard }}
{{- $labels := merge (dict) ($dashboard.labels | default dict) (dict "grafana_dashboard" "1") }}
{{- $namespace := $dashboard.namespace | default .Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
{{ include "portico.metadata" (dict "root" . "name" "portico-dashboard" "namespace" $namespace "labels" $labels "annotations" $dashboard.annotations) }}
data:
  portico.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
