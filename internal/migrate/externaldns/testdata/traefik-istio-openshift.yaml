args:
  - --provider=webhook
  - --policy=sync
  - --policy=sync
  - --domain-filter=home.example
  - --source=traefik-proxy
  - --source=istio-gateway
  - --source=istio-virtualservice
  - --source=openshift-route
  - --traefik-enable-legacy
