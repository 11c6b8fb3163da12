- name: the web interface's numbers and fields of its own are no difference
  definition: {ha_servers: {item: [{name: one}]}}
  stored:
    descr: &mark portico/v1 owner=lab target=firewall for=ConfigMap/infra/web item=shop
    portico_fields: ha_servers
    ha_servers: {item: [{name: one, id: "101", _index: "0"}, ""]}
    retries: "3"
- name: a dropped field is cleared, and one set by hand stays
  definition: {}
  stored: {descr: *mark, portico_fields: balance, balance: source, retries: "3"}
- {name: an unmarked item, definition: {balance: source}, stored: {balance: source}}
- name: an identical one is adopted, and loses kpc's remark
  adoptsIdentical: true
  definition: {balance: source}
  stored: {balance: source, desc: created by kpc - do not edit}
- {name: a different one is not, adoptsIdentical: true, definition: {balance: source}, stored: {balance: roundrobin}}
- name: another owner's
  adoptsIdentical: true
  definition: {}
  stored: {descr: portico/v1 owner=other target=edge for=ConfigMap/a/b item=shop}
- name: a copy of another item has no mark, and is not adopted
  adoptsIdentical: true
  definition: {}
  stored: {descr: portico/v1 owner=lab target=firewall for=ConfigMap/infra/web item=original}
