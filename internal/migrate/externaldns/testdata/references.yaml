args:
- --source=ingress
- --policy=sync
- --domain-filter=home.example
- --provider=webhook
- --domain-filter=$(B)
- --namespace
- $(NS)
- --txt-prefix=$$(A)
env:
- name: A
  valueFrom:
    secretKeyRef:
      key: domain
      name: keys
- name: B
  value: k8s.$(A)
- name: NS
  valueFrom:
    fieldRef:
      fieldPath: metadata.namespace
