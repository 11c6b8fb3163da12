args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --source=service
- --publish-internal-services
