# A frontend on the firewall's LAN address, and a backend that follows the ingress controller's Service.
apiVersion: v1
kind: ConfigMap
metadata:
  name: haproxy
  namespace: ingress
  labels:
    pfsense.org/type: declarative
data:
  data: |
    resources:
      - type: frontend
        definition:
          name: http-80
          type: http
          status: active
          forwardfor: "yes"
          a_extaddr:
            item:
              - {extaddr: lan_ipv4, extaddr_port: 80}
      - type: backend
        definition:
          name: traefik
          check_type: Basic
        ha_servers:
          - type: node-service
            serviceName: traefik
            servicePort: web
            definition: {status: active}
