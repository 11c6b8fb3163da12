# TLS that passes through is routed by host alone, and its backend cannot also serve HTTP.
stored:
  - {kind: frontend, row: {name: disabled, status: disabled, type: http}}
  - {kind: frontend, row: {name: plain, status: active, type: tcp}}
  - {kind: frontend, row: {name: lan-web-taken-lab}}
ingresses:
  - {ref: web/passthrough, frontend: tls, backend: green, rules: [{host: a.home.example, paths: [Prefix /app]}]}
  - {ref: web/mixed-modes, backend: green, rules: [{host: b.home.example}]}
  - {ref: web/taken, rules: [{host: c.home.example}]}
  - {ref: infra/unusable, frontend: "disabled, missing, plain", rules: [{host: d.home.example}]}
  - {ref: infra/no-backend, backend: red, rules: [{host: e.home.example}]}
  - {ref: infra/bad-template, template: "[]", rules: [{host: f.home.example}]}
  - {ref: a-b/c, rules: [{host: g.home.example}]}
  - {ref: a/b-c, rules: [{host: h.home.example}]}
