args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --domain-filter=.lab.example
- --exclude-domains=x.home.example
