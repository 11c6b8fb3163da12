service: Resolver
state:
  rows:
    - {name: app.example, ip: "192.0.2.1,2001:DB8::1", descr: OURS and a note, hash: app}
    - {name: pinned.example, ip: 192.0.2.2, descr: OURS, hash: pinned, aliases: [{name: www.example}]}
changes:
  - {name: new.example, records: [A 192.0.2.3, A 192.0.2.4, "AAAA 2001:db8::3"]}
  - {name: app.example, records: [A 192.0.2.1, "AAAA 2001:db8::1"]}
  - {name: app.example, records: [A 192.0.2.3]}
  - {name: app.example}
  - {name: app.example, records: [A 192.0.2.3], stale: true}
  - {name: pinned.example, records: ["AAAA 2001:db8::3"]}
  - {name: pinned.example}
