# No pod surges, because a new one needs the old one's ports.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  engine: IngressNGINX
  placement: {nodeSelector: {edge: "true"}, tolerations: [{key: edge, operator: Exists}], priorityClassName: critical}
  resources: {limits: {memory: 1Gi}}
  podTemplate: {metadata: {labels: {team: edge}}, spec: {containers: [{name: controller, env: [{name: TZ, value: UTC}]}]}}
  publish: {type: HostNetwork}
