args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --target-net-filter=10.0.0.0/22
- --exclude-target-net=10.0.1.0/24
