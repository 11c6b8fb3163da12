# An entry leads to the Service that has its address. One bad entry does not hide the others.
apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop}
spec: {type: LoadBalancer, ports: [{port: 5432}]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.10}]}}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: records, namespace: shop}
spec:
  endpoints:
  - {dnsName: db.example, recordType: A, targets: [192.0.2.10]}
  - {dnsName: nas.example, recordType: A, targets: [192.0.2.99]}
  - {dnsName: bad.example, recordType: A, targets: 192.0.2.1}
