{{- with .Values.dnsService }}
{{- if .enabled }}
{{- if not (include "portico.parts" $ | splitList "," | has "dns") }}
{{- fail "dnsService.enabled needs parts.dns.enabled" }}
{{- end -}}
apiVersion: v1
kind: Service
{{ include "portico.metadata" (dict "root" $ "name" "portico-dns" "labels" .labels "annotations" .annotations) }}
spec:
  {{- range $key := list "type" "clusterIP" "loadBalancerIP" "loadBalancerClass" "loadBalancerSourceRanges" "externalTrafficPolicy" "externalIPs" "ipFamilyPolicy" "ipFamilies" }}
  {{- with get $.Values.dnsService $key }}
  {{- if and (hasPrefix "loadBalancer" $key) (ne $.Values.dnsService.type "LoadBalancer") }}
  {{- fail (printf "dnsService.%s needs dnsService.type LoadBalancer" $key) }}
  {{- end }}
  {{- dict $key . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  selector: {{- include "portico.serviceSelector" $ | nindent 4 }}
  ports:
    - {name: dns-udp, port: 53, targetPort: dns-udp, protocol: UDP}
    - {name: dns-tcp, port: 53, targetPort: dns-tcp, protocol: TCP}
{{- end }}
{{- end }}
