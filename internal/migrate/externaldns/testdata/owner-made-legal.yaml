args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --txt-owner-id=/prod:eu/
