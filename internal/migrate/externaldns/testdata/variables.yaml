args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --no-ignore-ingress-rules-spec
env:
- name: EXTERNAL_DNS_INGRESS_CLASS
  value: "a\r\nb\n"
- name: EXTERNAL_DNS_POLICY
  value: upsert-only
- name: EXTERNAL_DNS_IGNORE_INGRESS_TLS_SPEC
  value: "1"
- name: EXTERNAL_DNS_IGNORE_INGRESS_RULES_SPEC
  value: "1"
- name: EXTERNAL_DNS_MINE
  value: hunter2
