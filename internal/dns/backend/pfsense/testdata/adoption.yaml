service: Resolver
state:
  rows:
    - {name: nas.example, ip: 192.0.2.5, descr: by hand, hash: nas, aliases: [{name: files.example}]}
    - {name: dual.example, ip: "192.0.2.6,2001:db8::6", hash: dual}
    - {name: lb.example, ip: 192.0.2.7, hash: lb, aliases: [{name: shop.example, descr: created by kpc - do not edit}]}
    - {name: kpc.example, ip: 192.0.2.8, descr: created by kpc - do not edit, hash: kpc}
changes:
  - {name: nas.example, records: ["AAAA 2001:db8::5"]}
  - {name: nas.example, records: [A 192.0.2.5], adopt: A}
  - {name: files.example, records: [A 192.0.2.5], adopt: A}
  - {name: dual.example, records: [A 192.0.2.6], adopt: A}
  - {name: shop.example, records: [A 192.0.2.7], adopt: A}
  - {name: shop.example, records: [A 192.0.2.7], adopt: A, kpc: true}
  - {name: kpc.example, records: [A 192.0.2.8], adopt: A, kpc: true}
