service: Forwarder
state:
  rows:
    - {name: app.example, ip: 192.0.2.1, descr: OURS, hash: first}
    - {name: app.example, ip: "2001:db8::1", descr: OURS, hash: second}
    - {name: pinned.example, ip: 192.0.2.1, descr: OURS, hash: plain}
    - {name: pinned.example, ip: 192.0.2.2, descr: OURS, hash: aliased, aliases: [{name: www.example}]}
changes:
  - {name: new.example, records: [A 192.0.2.3, A 192.0.2.4]}
  - {name: app.example, records: ["AAAA 2001:db8::3"]}
  - {name: app.example, records: [A 192.0.2.1, A 192.0.2.3, "AAAA 2001:db8::1"]}
  - {name: pinned.example, records: [A 192.0.2.1]}
