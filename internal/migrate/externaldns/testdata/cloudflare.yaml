args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=cloudflare
- --cloudflare-proxied
env:
- name: CF_API_TOKEN
  valueFrom:
    secretKeyRef:
      key: token
      name: keys
