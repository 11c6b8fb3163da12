image:
  # When empty, the one that `make publish` wrote into Chart.yaml. The chart in a clone needs it.
  repository: ""
  # The same for the tag. It may end in a digest: v1.2.3@sha256:...
  tag: ""
  # As on a container.
  pullPolicy: IfNotPresent
# As on a pod.
imagePullSecrets: []

parts:
  dns:
    # Publishes the names of DNSTargets. Each part is passed to --parts and brings its own RBAC.
    enabled: true
  ingress:
    # Runs IngressControllers. It may read every Secret and make Deployments.
    enabled: false
  policy:
    # Enforces and audits ExposurePolicies. It may write admission policies and list Pods.
    enabled: false
  router:
    # Keeps HAProxy and BGP on a pfSense Router. It may list ConfigMaps.
    enabled: false
  clusterdns:
    # Rolls out ClusterDNS. It may change CoreDNS's ConfigMap and start pods in kube-system.
    enabled: false

policy:
  # Makes an ExposurePolicy under which no Service may have an external IP, as is OpenShift's default. Needs parts.policy.
  noExternalIPs: false

crds:
  # Installs the CRDs. They are upgraded with the release and stay when it is uninstalled.
  install: true

# One replica leads and writes, and all answer DNS queries.
replicas: 1
podDisruptionBudget:
  # With two or more replicas, a drain takes one at a time.
  enabled: true

dnsService:
  # Starts the built-in DNS server, behind the Service portico-dns on port 53, UDP and TCP. DNSTargets with `builtin` need it.
  enabled: false
  # As on a Service.
  type: LoadBalancer
  # A fixed address. Some load balancers take it from an annotation instead.
  loadBalancerIP: ""
  # A fixed address inside the cluster.
  clusterIP: ""
  # As on a Service.
  loadBalancerClass: ""
  # The networks that may ask. When left out, any address may. An empty list is refused, because Kubernetes reads it as "any".
  # loadBalancerSourceRanges: [192.0.2.0/24]
  # As on a Service.
  externalTrafficPolicy: ""
  # As on a Service.
  externalIPs: []
  # As on a Service.
  ipFamilyPolicy: ""
  # As on a Service.
  ipFamilies: []
  # Added to the Service.
  annotations: {}
  # Added to the Service.
  labels: {}
  # How long a stopping pod goes on answering, unready and no longer leading. It takes 6 seconds to turn unready,
  # and nodes must then learn of it. Raise this if your load balancer is slower to drop a pod.
  drainSeconds: 25

serviceMonitor:
  # Has the Service portico-metrics scraped on port 7979. Needs the Prometheus operator.
  enabled: false
  # The time between scrapes.
  interval: 30s
  # Added to the ServiceMonitor, for a Prometheus that selects by label.
  labels: {}
prometheusRule:
  # Installs the alerts. Needs the Prometheus operator.
  enabled: false
  # Added to the PrometheusRule.
  labels: {}

grafanaDashboard:
  # Makes the ConfigMap portico-dashboard, for Grafana's sidecar.
  enabled: false
  # The ConfigMap's namespace. When empty, the release's.
  namespace: ""
  # They add to grafana_dashboard: "1", or replace its value.
  labels: {}
  # Added to the ConfigMap.
  annotations: {}

# Passed to --log-level.
logLevel: info
# Passed to --log-format.
logFormat: text
# More flags for `portico run`, which override the chart's.
extraArgs: []
# More variables for Portico's container.
extraEnv: []
# More mounts for Portico's container.
extraVolumeMounts: []

# Whole containers, such as a webhook provider. They get no ServiceAccount token.
sidecars: []
# More volumes for the pod.
extraVolumes: []

# For Portico's container. There is no limit, because memory grows with the cluster.
resources:
  requests:
    cpu: 20m
    memory: 64Mi

# The pods meet the restricted Pod Security Standard. Set a key to null to drop it. The image runs as 65532, or as the user that
# OpenShift assigns. Elsewhere, sidecars or extraVolumes bring runAsUser, runAsGroup and fsGroup 65532, unless they are set here.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# Added to the pods.
podAnnotations: {}
# Added to the pods, such as the label of Azure's workload identity.
podLabels: {}
serviceAccount:
  # Added to the ServiceAccount portico, such as eks.amazonaws.com/role-arn for a cloud's workload identity.
  annotations: {}

# As on a pod.
priorityClassName: ""
# As on a pod.
nodeSelector: {}
# As on a pod.
tolerations: []
# As on a pod.
affinity: {}
# When empty, replicas spread over nodes where they can.
topologySpreadConstraints: []
