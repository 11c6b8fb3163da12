{{- $dns := .Values.dnsService }}
{{- range $component := include "portico.hasDNSPods" . | empty | ternary (list "operator") (list "operator" "dns") }}
{{- with $ }}
{{- $operator := eq $component "operator" }}
{{- $metadata := include "portico.metadata" (dict "root" . "name" (ternary "portico" "portico-dns" $operator)) }}
{{- $selector := set (include "portico.selector" . | fromYaml) "app.kubernetes.io/component" $component }}
{{- $annotations := dict "kubectl.kubernetes.io/default-container" "portico" }}
{{- if and $operator .Values.policy.noExternalIPs }}
{{- /* The operator looks for policy.yaml's ConfigMap when it starts, so switching this on must replace the pods. */}}
{{- $_ := set $annotations "portico.dev/no-external-ips" "true" }}
{{- end }}
{{- $mounted := list }}
{{- range .Values.extraVolumeMounts }}
{{- $mounted = append $mounted .name }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: {{ .Values.replicas | int }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels: {{- merge (dict) $selector (include "portico.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations: {{- merge $annotations (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      {{- include "portico.pod" . | nindent 6 }}
      serviceAccountName: portico
      # The token can read the routers' credentials, so only Portico's own container mounts it.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add 30 $dns.drainSeconds }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      containers:
        - {{ include "portico.container" . | indent 10 | trim }}
          args:
            - run
            - {{ printf "--namespace=%s" .Release.Namespace | quote }}
            - {{ printf "--parts=%s" (include "portico.parts" .) | quote }}
            {{- if .Values.parts.ingress.enabled }}
            - {{ printf "--image=%s" (include "portico.image" .) | quote }}
            {{- end }}
            - --dns-listen={{ if $dns.enabled }}:5353{{ end }}
            - --dns-drain={{ $dns.drainSeconds | int }}s
            # Webhook providers take 8080 and 8888.
            - --metrics-listen=:7979
            - --health-listen=:7979
            - {{ ternary "--reader-listen=:7980" "--answer-only" $operator }}
            - {{ printf "--log-level=%s" .Values.logLevel | quote }}
            - {{ printf "--log-format=%s" .Values.logFormat | quote }}
            {{- with .Values.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: portico-http, containerPort: 7979, protocol: TCP}
            {{- if $operator }}
            - {name: reader, containerPort: 7980, protocol: TCP}
            {{- end }}
            # Always listed: added by an upgrade with Helm 3, two ports with one number would merge, and TCP be lost.
            - {name: dns-udp, containerPort: 5353, protocol: UDP}
            - {name: dns-tcp, containerPort: 5353, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: portico-http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: portico-http}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: portico-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- range ternary .Values.sidecars list $operator }}
        {{- $sidecar := deepCopy . }}
        {{- $_ := set $sidecar "securityContext" (.securityContext | default (include "portico.restricted" $ | fromYaml)) }}
        {{- list $sidecar | toYaml | nindent 8 }}
        {{- end }}
      volumes:
        - name: portico-token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
        {{- range .Values.extraVolumes }}
        {{- if or $operator (has .name $mounted) }}
        {{- list . | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ $metadata }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
