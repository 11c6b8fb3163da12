args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --label-filter=a=b,c!=d,!e
- --annotation-filter=x/y
