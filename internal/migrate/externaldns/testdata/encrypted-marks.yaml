args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --txt-encrypt-enabled
- --txt-encrypt-aes-key=hunter2
- --txt-wildcard-replacement=any
