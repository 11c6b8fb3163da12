args: [--provider=cloudflare, --policy=sync, --source=ingress, --domain-filter=home.example, --zone-id-filter=$(ZONE)]
env:
  - {name: CF_API_KEY, value: hunter2}
  - {name: ZONE, valueFrom: {secretKeyRef: {name: gone, key: zone}}}
