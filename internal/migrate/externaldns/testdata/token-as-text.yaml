args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=cloudflare
env:
- name: CF_API_TOKEN
  value: hunter2
