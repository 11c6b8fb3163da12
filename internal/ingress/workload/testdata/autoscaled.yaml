# The autoscaler decides the replicas. The class is the default.
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec:
  defaultClass: true
  autoscaling: {maxReplicas: 6, memoryPercent: 70}
  publish: {platform: GCP, scope: Internal}
