args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=rfc2136
- --rfc2136-host=192.0.2.53
- --rfc2136-port=53
- --rfc2136-insecure
- --rfc2136-zone=k8s.home.example
- --rfc2136-zone=other.example
