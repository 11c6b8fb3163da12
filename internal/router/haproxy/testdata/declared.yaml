# Declared items are read as kubernetes-pfsense-controller reads them, and a ConfigMap gives all of its items or none.
configMaps:
  - ref: infra/first
    data: |
      resources:
        - {type: frontend, definition: {name: shared, secondary: "yes", primary_frontend: wan}}
        - {type: frontend, definition: {name: wan, type: tcp}}
        - {type: frontend, definition: {name: wan, Type: http, forwardfor: yes, max_connections: 10_000}}
        - {type: frontend, definition: {name: orphan, secondary: "yes", primary_frontend: missing}}
        - {type: backend, definition: {name: blue}}
  - {ref: infra/second, data: "resources: [{type: frontend, definition: {name: wan}}]"}
  - {ref: infra/half-valid, data: "resources: [{type: backend, definition: {name: fine}}, {type: backend, definition: {name: a b}}]"}
  - {ref: infra/no-list, data: "resources: {}"}
