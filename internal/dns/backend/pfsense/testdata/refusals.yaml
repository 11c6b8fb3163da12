service: Resolver
state:
  rows:
    - {name: shared.example, ip: 192.0.2.1, descr: OURS}
    - {name: shared.example, ip: 192.0.2.2, descr: portico/v1 owner=elsewhere target=lan for=Ingress/default/app}
    - {name: future.example, ip: 192.0.2.3, descr: portico/v2 who=knows}
  reserved:
    - {name: fw.example, reason: it is the firewall's own name}
changes:
  - {name: shared.example, records: [A 192.0.2.9]}
  - {name: future.example, records: [A 192.0.2.9]}
  - {name: fw.example, records: [A 192.0.2.9]}
  - {name: fw.example, records: [A 192.0.2.9], stale: true}
  - {name: "*.example", records: [A 192.0.2.9]}
  - {name: localhost.example, records: [A 192.0.2.9]}
  - {name: UPPER.example, records: [A 192.0.2.9]}
  - {name: "');exit;//.example", records: [A 192.0.2.9]}
  - {name: text.example, records: [TXT hello]}
  - {name: zone.example, records: ["AAAA fe80::1%em0"]}
  - {name: family.example, records: ["A 2001:db8::9"]}
