# A host stays with the namespace whose stored frontend names it, even against an older Ingress.
stored:
  - kind: frontend
    holder: Ingress/web/shop
    row:
      name: named-by-kpc
      status: active
      secondary: "yes"
      primary_frontend: lan
      portico_hosts: shop.home.example
      a_actionitems: {item: [{action: use_backend, use_backendbackend: blue}]}
ingresses:
  - {ref: other/diverts, backend: green, rules: [{host: shop.home.example, paths: [Prefix /pay]}]}
  - {ref: other/same-backend, rules: [{host: shop.home.example}]}
  - {ref: web/shop, rules: [{host: shop.home.example}]}
  - {ref: other/no-host, rules: [{}]}
  - {ref: other/template, template: '{"advanced": "x"}', rules: [{host: a.home.example}]}
  - {ref: other/unlisted-backend, backend: red, rules: [{host: b.home.example}]}
configMaps:
  - {ref: other/declares, data: "resources: [{type: backend, definition: {name: red}}]"}
