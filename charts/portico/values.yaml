image:
  # When empty, those that `make publish` wrote into Chart.yaml. A tag may end in a digest: v1.2.3@sha256:...
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each part is passed to --parts and brings its own RBAC.
parts:
  dns:
    enabled: true
  # Runs IngressControllers. It is off until asked for, because it may read every Secret and make Deployments.
  ingress:
    enabled: false
  # Enforces and audits ExposurePolicies. It may write admission policies and list Pods.
  policy:
    enabled: false
  # Keeps HAProxy and BGP on a pfSense Router. It may list ConfigMaps.
  router:
    enabled: false
  # Rolls out ClusterDNS. It may change CoreDNS's ConfigMap and start pods in kube-system.
  clusterdns:
    enabled: false

policy:
  # OpenShift's default: an ExposurePolicy under which no Service may have an external IP. Needs parts.policy.
  noExternalIPs: false

crds:
  # The CRDs are upgraded with the release and stay when it is uninstalled.
  install: true

# One replica leads and writes, and all answer DNS queries. More than one brings a PodDisruptionBudget.
replicas: 1
podDisruptionBudget:
  enabled: true

# Switches the built-in DNS server on, behind the Service portico-dns on port 53, UDP and TCP.
dnsService:
  enabled: false
  type: LoadBalancer
  # A fixed address. Some load balancers take it from an annotation instead.
  loadBalancerIP: ""
  clusterIP: ""
  loadBalancerClass: ""
  # Left out, any address may ask. An empty list is refused.
  # loadBalancerSourceRanges: [192.0.2.0/24]
  externalTrafficPolicy: ""
  externalIPs: []
  ipFamilyPolicy: ""
  ipFamilies: []
  annotations: {}
  labels: {}
  # How long a stopping pod goes on answering. It takes 6 seconds to turn unready, and nodes must then learn of it.
  drainSeconds: 25

# Both need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with dashboard.json, for Grafana's sidecar.
grafanaDashboard:
  enabled: false
  # When empty, the release's.
  namespace: ""
  # They add to grafana_dashboard: "1", or replace its value.
  labels: {}
  annotations: {}

logLevel: info
logFormat: text
# More flags for `portico run`, which override the chart's.
extraArgs: []
extraEnv: []
extraVolumeMounts: []

# Whole containers, such as a webhook provider. They get no ServiceAccount token.
sidecars: []
extraVolumes: []

resources:
  requests:
    cpu: 20m
    memory: 64Mi

# The image runs as 65532, or as the user that OpenShift assigns.
# Elsewhere, sidecars or extraVolumes bring runAsUser, runAsGroup and fsGroup 65532, unless they are set here.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# A cloud's workload identity takes these, such as eks.amazonaws.com/role-arn on the ServiceAccount.
podAnnotations: {}
podLabels: {}
serviceAccount:
  annotations: {}

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# When empty, replicas spread over nodes where they can.
topologySpreadConstraints: []
