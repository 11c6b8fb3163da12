# Anyone may reorder the frontends, so each action leaves out the requests that a better rule takes.
ingresses:
  - {ref: web/root, rules: [{host: shop.home.example, paths: [Prefix /]}]}
  - {ref: web/api, backend: green, rules: [{host: shop.home.example, paths: [Prefix /api]}]}
  - {ref: web/same-path, rules: [{host: shop.home.example, paths: [Prefix /api]}]}
  - {ref: web/wildcard, backend: green, rules: [{host: "*.home.example"}, {host: deep.shop.home.example}]}
  - {ref: infra/any-host, rules: [{}]}
