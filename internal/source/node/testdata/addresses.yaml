# A Node has its external addresses, or else its internal ones. A cordoned one claims nothing.
apiVersion: v1
kind: Node
metadata: {name: inside.example}
status: {addresses: [{type: InternalIP, address: 10.0.0.1}]}
---
apiVersion: v1
kind: Node
metadata: {name: outside.example}
status: {addresses: [{type: InternalIP, address: 10.0.0.1}, {type: ExternalIP, address: 203.0.113.1}]}
---
apiVersion: v1
kind: Node
metadata: {name: cordoned.example}
spec: {unschedulable: true}
status: {addresses: [{type: InternalIP, address: 10.0.0.1}]}
