{{- /* Helm checks kubeVersion only for the outermost chart. */}}
{{- $found := .Capabilities.KubeVersion.Version }}
{{- if not (or .Chart.IsRoot (semverCompare .Chart.KubeVersion $found)) }}
{{- fail (printf "Portico requires kubeVersion %s, which is incompatible with Kubernetes %s" .Chart.KubeVersion $found) }}
{{- end }}
{{- if eq (toString .Values.enabled) "false" }}
{{- fail "enabled is false, and yet Helm installs Portico: name that value in the dependency's condition, in the parent's Chart.yaml" }}
{{- end }}
{{- /* Values without grafanaDashboard are the defaults of a chart that had its image among them. */}}
{{- if and .Release.IsUpgrade (not (hasKey .Values "grafanaDashboard")) (contains "@" (toString .Values.image.tag)) }}
{{- fail (printf "--reuse-values would keep the old chart's image, %s; upgrade once with --reset-then-reuse-values" .Values.image.tag) }}
{{- end }}
