args:
  - --provider=aws
  - --policy=upsert-only
  - --source=ingress
  - --domain-filter=shop.example
  - --aws-zone-type=private
  - --zone-id-filter=/hostedzone/Z1SHOP
  - --aws-assume-role=arn:aws:iam::111122223333:role/dns
  - --aws-prefer-cname
env:
  - {name: AWS_DEFAULT_REGION, value: cn-north-1}
  - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: keys, key: id}}}
  - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: keys, key: token}}}
