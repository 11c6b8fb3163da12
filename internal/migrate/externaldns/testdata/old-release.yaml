args:
- --source=ingress
- --provider=webhook
- --domain-filter=a.example
image: external-dns:v0.13.4
