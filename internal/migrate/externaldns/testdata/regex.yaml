args:
- --source=ingress
- --policy=sync
- --provider=webhook
- --regex-domain-filter=\.(a|b)\.example$
- --regex-domain-exclusion=^x
