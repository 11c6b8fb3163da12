args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --fqdn-template={{.ObjectMeta.Name}}.home.example
- --combine-fqdn-annotation
