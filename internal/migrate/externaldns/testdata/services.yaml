args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --source=service
- --service-type-filter=NodePort
