args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=cloudflare
envFrom:
- secretRef:
    name: whole
