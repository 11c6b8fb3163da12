args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --registry=noop
