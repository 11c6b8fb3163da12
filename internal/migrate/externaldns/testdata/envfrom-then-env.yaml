args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
env:
- name: EXTERNAL_DNS_TXT_OWNER_ID
  value: later
envFrom:
- configMapRef:
    name: vars
  prefix: EXTERNAL_DNS_
- secretRef:
    name: gone
    optional: true
