# pfSense listens for as long as a shared frontend is active, so those of a disabled primary are disabled too.
stored:
  - {kind: frontend, row: {name: closed, status: disabled, type: http}}
  - kind: frontend
    holder: Ingress/infra/shop
    row:
      name: closed-infra-shop-lab
      status: active
      secondary: "yes"
      primary_frontend: closed
      by_hand: left alone
      descr: portico/v1 owner=lab target=fw for=Ingress/infra/shop item=closed-infra-shop-lab -- a remark
      portico_fields: descr name portico_hosts primary_frontend secondary status
      portico_hosts: shop.home.example
ingresses:
  - {ref: infra/shop, frontend: closed, rules: [{host: shop.home.example}]}
