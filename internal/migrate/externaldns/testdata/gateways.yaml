args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --source=gateway-tcproute
- --gateway-namespace=n
- --gateway-name=g
- --gateway-label-filter=a=b
