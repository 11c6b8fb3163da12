- name: scalars become texts, and flags leave a field empty
  definition: {Balance: "source\n", retries: 3, a: true, b: false, c: null, d: [], descr: café}
- name: a table loses its empty rows and fields
  definition: {a_acl: {item: [{name: one, not: true}, {name: ""}]}}
- {name: a list is no table, definition: {a_acl: [{name: one}]}}
- {name: a table has only item, definition: {a_acl: {item: [], other: []}}}
- {name: a field that is no XML name, definition: {"a<b": x}}
- {name: a field of Portico's own, definition: {portico_hosts: x}}
- {name: text that is not ASCII, definition: {stats_password: café}}
