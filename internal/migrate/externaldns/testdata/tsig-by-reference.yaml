args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=rfc2136
- --rfc2136-host=2001:db8::53
- --rfc2136-port=5353
- --rfc2136-axfr
- --rfc2136-tsig-keyname=k
- --rfc2136-tsig-secret-alg=hmac-sha512
- --rfc2136-tsig-secret=$(CF_API_TOKEN)
- --rfc2136-min-ttl=5m
env:
- name: CF_API_TOKEN
  valueFrom:
    secretKeyRef:
      key: token
      name: keys
