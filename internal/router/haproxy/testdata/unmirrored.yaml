# An untrusted namespace cannot open a host that a hand-made rule or another namespace's unmirrored Ingress uses, by name or by wildcard.
stored:
  - kind: frontend
    row:
      name: inner
      status: active
      type: http
      ha_acls:
        item:
          - {name: nas, expression: host_matches, value: "NAS.home.example:8080 ours.home.example"}
          - {name: guarded, expression: host_matches, value: guarded.home.example}
      a_actionitems: {item: [{action: use_backend, acl: nas, use_backendbackend: green}, {action: http-request_deny, acl: guarded}]}
ingresses:
  - {ref: bank/private, optOut: true, rules: [{host: vault.home.example}]}
  - {ref: web/private, optOut: true, rules: [{host: own.home.example}]}
  - {ref: web/opens, rules: [{host: vault.home.example}, {host: nas.home.example}, {host: own.home.example}, {host: guarded.home.example}]}
  - {ref: web/wildcard, rules: [{host: "*.home.example"}]}
  - {ref: infra/trusted, rules: [{host: ours.home.example}]}
  - {ref: bank/too-late, optOut: true, rules: [{host: guarded.home.example}]}
