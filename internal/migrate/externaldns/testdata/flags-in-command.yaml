args:
- --txt-suffix=-x
command:
- /bin/external-dns
- --provider=webhook
- --source=crd
- --policy=upsert-only
- --domain-filter=A.example.
