apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata:
  creationTimestamp: "2026-12-31T10:59:48Z"
  finalizers:
  - portico.dev/records
  generation: 1
  name: lan
  resourceVersion: "304"
  uid: c281e761-cef0-4753-8609-fb7692cc23be
spec:
  builtin: {}
  deleteAfter: 0s
  deletionLimit: 0
  deletionPolicy: Delete
  domains:
  - home.example
  owner: homelab
  policy: Sync
  targetFrom: Annotation
  ttl: 60s
status:
  backend: builtin
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:50Z"
    message: names are published, and removals wait for `portico approve`
    observedGeneration: 1
    reason: Published
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:59:50Z"
    message: every selected kind is read
    observedGeneration: 1
    reason: Known
    status: "True"
    type: SourcesReadable
  - lastTransitionTime: "2026-12-31T10:59:50Z"
    message: the backend answers
    observedGeneration: 1
    reason: Reachable
    status: "True"
    type: BackendReachable
  - lastTransitionTime: "2026-12-31T10:59:51Z"
    message: 1 of the target's names are no longer claimed, and Portico did not see
      why. Restore their objects, or run `portico approve lan`
    observedGeneration: 1
    reason: ApprovalNeeded
    status: "True"
    type: DeletionsHeld
  domains:
  - home.example
  heldRemovals:
    count: 1
    deletionLimit: 0
    id: 50ea7832b97026aa
    names:
    - gone.home.example
    since: "2026-12-31T10:59:51Z"
  names: 2
  observedGeneration: 1
  problemCount: 0
---
apiVersion: portico.dev/v1alpha1
kind: Router
metadata:
  creationTimestamp: "2026-12-31T10:59:48Z"
  generation: 2
  name: firewall
  resourceVersion: "281"
  uid: 1f3c11c6-bf0c-40d9-8295-4bb7703d2c77
spec:
  pfsense:
    secretRef:
      name: firewall
    timeout: 1m0s
    tls:
      insecureSkipVerify: true
    url: https://127.0.0.1:40109
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:50Z"
    message: '127.0.0.1:40109 refused the login: the username or the password is wrong;
      correct the Secret. To stay clear of its lockout, these credentials are not
      sent again before 2026-12-31T11:30:50Z; changed ones are tried at once'
    observedGeneration: 2
    reason: AuthenticationFailed
    status: "False"
    type: Ready
  observedGeneration: 2
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  creationTimestamp: "2026-12-31T10:59:48Z"
  finalizers:
  - portico.dev/ingress
  generation: 1
  name: internal
  resourceVersion: "327"
  uid: e4e9efd3-d349-484b-b83c-756f8d0e3b4b
spec:
  deletionPolicy: Delete
  drainSeconds: 15
  engine: Traefik
  namespace: shop
  publish:
    addresses:
    - 192.0.2.81
    allowedSourceRanges:
    - 192.0.2.0/24
    platform: MetalLB
    ports:
      http: 80
      https: 443
      metrics: 10254
    recreate: Never
    type: LoadBalancer
  replicas: 2
status:
  allowedSourceRanges:
  - 192.0.2.0/24
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: the Service has no address yet; a cluster with no provider of load balancers
      needs another publish.type
    observedGeneration: 1
    reason: LoadBalancerPending
    status: "False"
    type: LoadBalancerReady
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: none of the engine's pods is available
    observedGeneration: 1
    reason: NoPodAvailable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: the pods are being replaced
    observedGeneration: 1
    reason: RollingOut
    status: "True"
    type: Progressing
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: nothing is wrong
    observedGeneration: 1
    reason: AsAsked
    status: "False"
    type: Degraded
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: no change waits for publish.recreate
    observedGeneration: 1
    reason: NotRequired
    status: "False"
    type: RecreateRequired
  - lastTransitionTime: "2026-12-31T10:59:53Z"
    message: none of the engine's pods is available
    observedGeneration: 1
    reason: NoPodAvailable
    status: "False"
    type: Ready
  lastService:
    metadata:
      annotations:
        metallb.io/loadBalancerIPs: 192.0.2.81
        portico.dev/managed: '{"annotations":["metallb.io/loadBalancerIPs"],"ports":["80/TCP","443/TCP"]}'
      labels:
        app.kubernetes.io/managed-by: portico
        portico.dev/ingress-controller: internal
      uid: f129e9dd-9a2d-4adb-9768-87c904847dde
    spec:
      allocateLoadBalancerNodePorts: true
      clusterIP: 10.106.236.128
      clusterIPs:
      - 10.106.236.128
      externalTrafficPolicy: Local
      healthCheckNodePort: 30564
      internalTrafficPolicy: Cluster
      ipFamilies:
      - IPv4
      ipFamilyPolicy: SingleStack
      loadBalancerSourceRanges:
      - 192.0.2.0/24
      ports:
      - name: http
        nodePort: 31403
        port: 80
        protocol: TCP
        targetPort: http
      - name: https
        nodePort: 32357
        port: 443
        protocol: TCP
        targetPort: https
      selector:
        portico.dev/ingress-controller: internal
      sessionAffinity: None
      type: LoadBalancer
    status:
      loadBalancer: {}
  observedGeneration: 1
  serving:
    className: internal
    engine: Traefik
---
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata:
  creationTimestamp: "2026-12-31T10:59:49Z"
  generation: 1
  name: no-external-ips
  resourceVersion: "309"
  uid: dc5ca322-e587-4c08-9f82-32f6cedaa8a6
spec:
  action: Deny
  externalIPs: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:52Z"
    message: the API server refuses requests that break the policy
    observedGeneration: 1
    reason: Enforced
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:59:52Z"
    message: no stored object breaks the policy
    observedGeneration: 1
    reason: NoViolations
    status: "True"
    type: Compliant
  observedGeneration: 1
  violationCount: 0
---
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata:
  creationTimestamp: "2026-12-31T10:59:47Z"
  generation: 1
  name: dns
  resourceVersion: "330"
  uid: 59276585-c6c2-4d1e-b65c-325a9e7e16b6
spec:
  configMap:
    name: coredns
    namespace: dns
  deletionPolicy: Retain
  mode: Corefile
  rollout: Canary
  timeout: 5m
  zones:
  - hosts:
      nas.lab.example:
      - 192.0.2.9
    name: lab.example
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:54Z"
    message: every ready replica serves revision e510b0e72cc7dfd0
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:59:54Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "False"
    type: Progressing
  - lastTransitionTime: "2026-12-31T10:59:47Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "False"
    type: Degraded
  mode: Corefile
  observedGeneration: 1
  replicas: 2
  revision: e510b0e72cc7dfd0
  servingReplicas: 2
---
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  finalizers:
  - portico.dev/corefile
  generation: 1
  name: kube-system
  resourceVersion: "333"
  uid: c43df954-556d-46e2-a99e-a27e9d45fbc5
spec:
  configMap:
    name: coredns
    namespace: kube-system
  deletionPolicy: Restore
  mode: Auto
  rollout: Canary
  timeout: 5m
  zones:
  - hosts:
      nas.lab.example:
      - 192.0.2.9
    name: lab.example
status:
  conditions:
  - lastTransitionTime: "2026-12-31T10:59:55Z"
    message: every ready replica serves revision 38436369977d0fbd
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T10:59:55Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "False"
    type: Progressing
  - lastTransitionTime: "2026-12-31T10:59:46Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "False"
    type: Degraded
  mode: Custom
  observedGeneration: 1
  replicas: 2
  revision: 38436369977d0fbd
  servingReplicas: 2
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T10:59:37Z"
  labels:
    kubernetes.io/metadata.name: default
  name: default
  resourceVersion: "22"
  uid: e4b5e1a4-5282-4f54-8624-e9cee4407ea6
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  labels:
    kubernetes.io/metadata.name: dns
  name: dns
  resourceVersion: "235"
  uid: 6ba5e839-0024-4f81-9879-4294ddca8d31
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T10:59:37Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  name: kube-system
  resourceVersion: "10"
  uid: d2dd3114-c163-4e17-97c7-af1d8737c78c
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  labels:
    kubernetes.io/metadata.name: portico-system
  name: portico-system
  resourceVersion: "216"
  uid: 2687eff9-ab00-4352-b2ad-9962017310e2
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T10:59:48Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "266"
  uid: 2d72957a-d8c1-405f-840b-1f15b363ad77
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  Corefile: |
    .:11743 {
        bind {$POD_IP}
        errors
        import NodeHosts.conf
        forward . 127.0.0.1:11744
        loop
        reload 2s 1s
    }
    import custom/*.server

    # BEGIN portico zones v1: written from a ClusterDNS, do not edit
    lab.example:11743 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11744
    }
    # END portico zones

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11743 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 e510b0e72cc7dfd0.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
  NodeHosts.conf: |
    hosts {
    192.0.2.1 node.example
    fallthrough
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  name: coredns
  namespace: dns
  resourceVersion: "287"
  uid: e1bc188a-d328-4028-8062-ea07f5e19d3c
---
apiVersion: v1
data:
  good: |
    .:11743 {
        bind {$POD_IP}
        errors
        import NodeHosts.conf
        forward . 127.0.0.1:11744
        loop
        reload 2s 1s
    }
    import custom/*.server

    # BEGIN portico zones v1: written from a ClusterDNS, do not edit
    lab.example:11743 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11744
    }
    # END portico zones

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11743 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 e510b0e72cc7dfd0.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
  original: |
    .:11743 {
        bind {$POD_IP}
        errors
        import NodeHosts.conf
        forward . 127.0.0.1:11744
        loop
        reload 2s 1s
    }
    import custom/*.server
  state.json: '{"version":1,"owner":"dns","ownerUID":"59276585-c6c2-4d1e-b65c-325a9e7e16b6","mode":"Corefile"}'
  written: |
    .:11743 {
        bind {$POD_IP}
        errors
        import NodeHosts.conf
        forward . 127.0.0.1:11744
        loop
        reload 2s 1s
    }
    import custom/*.server

    # BEGIN portico zones v1: written from a ClusterDNS, do not edit
    lab.example:11743 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11744
    }
    # END portico zones

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11743 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 e510b0e72cc7dfd0.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:47Z"
  name: portico-coredns
  namespace: dns
  resourceVersion: "329"
  uid: 25c72814-d711-478f-985c-e4b73b8f040b
---
apiVersion: v1
data:
  Corefile: |
    .:11741 {
        bind {$POD_IP}
        errors
        import NodeHosts.conf
        forward . 127.0.0.1:11742
        loop
        reload 2s 1s
    }
    import custom/*.server
  NodeHosts.conf: |
    hosts {
    192.0.2.1 node.example
    fallthrough
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  name: coredns
  namespace: kube-system
  resourceVersion: "225"
  uid: 2c0ca0d8-8397-4236-b622-d730658f0ed2
---
apiVersion: v1
data:
  portico.server: |
    lab.example:11741 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11742
    }

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11741 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 38436369977d0fbd.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:51Z"
  name: coredns-custom
  namespace: kube-system
  resourceVersion: "298"
  uid: b069163f-f03b-4346-8d62-0329732845ec
---
apiVersion: v1
data:
  good: |
    lab.example:11741 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11742
    }

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11741 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 38436369977d0fbd.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
  original: ""
  state.json: '{"version":1,"owner":"kube-system","ownerUID":"c43df954-556d-46e2-a99e-a27e9d45fbc5","mode":"Custom"}'
  written: |
    lab.example:11741 {
        bind {$POD_IP}
        errors
        cache 30
        hosts /dev/null {
            192.0.2.9 nas.lab.example
            ttl 30
            fallthrough
            reload 0s
        }
        forward . 127.0.0.1:11742
    }

    # BEGIN portico revision v1: written from a ClusterDNS, do not edit
    revision.portico.invalid:11741 {
        bind {$POD_IP}
        hosts /dev/null {
            127.80.79.82 38436369977d0fbd.revision.portico.invalid
            reload 0s
        }
    }
    # END portico revision
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  name: portico-coredns
  namespace: kube-system
  resourceVersion: "332"
  uid: 75d12102-722b-44be-929d-1b050af72b10
---
apiVersion: v1
data:
  data.json: '{"format":1,"address":"127.0.0.1:40109","refusals":[{"at":"2026-12-31T10:59:50.165800338Z","salt":"FAT4PUVX3C5BKJANFO7VV3M5WR","digest":"9d76","cause":"the
    username or the password is wrong; correct the Secret"}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:50Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: logins
  name: portico-logins-login-162d1ca2fa9d4157
  namespace: portico-system
  resourceVersion: "279"
  uid: b89cdaa3-4720-49bd-a588-068b4f841292
---
apiVersion: v1
data:
  data.json: |
    {"version":1,"serial":1798714790,"checksum":"4a666398e3c0d0dd","names":{
    "gone.home.example":{"mark":"portico/v1 owner=homelab target=lan for=Ingress/shop/gone","records":[{"type":"A","values":["192.0.2.2"],"ttl":60}]}
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:50Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-names-18
  namespace: portico-system
  resourceVersion: "276"
  uid: 5c30a310-d141-41fa-aeb1-85ab1d3899ac
---
apiVersion: v1
data:
  data.json: |
    {"version":1,"serial":1798714791,"checksum":"ba5981be7d87e704","names":{
    "app.home.example":{"mark":"portico/v1 owner=homelab target=lan for=Ingress/shop/app","records":[{"type":"A","values":["192.0.2.1"],"ttl":60}]}
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:50Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-names-24
  namespace: portico-system
  resourceVersion: "278"
  uid: c6383717-ba93-473a-b4a7-99e165f4e604
---
apiVersion: v1
data:
  data.json: |
    {"version":1,"serial":1798714792,"checksum":"378340c12361236a","zones":{
    "home.example":["lan"]
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T10:59:50Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-zones
  namespace: portico-system
  resourceVersion: "280"
  uid: 07af04a1-dfcd-49e9-a486-979f0fbfc6fc
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  name: kube-dns
  namespace: dns
  resourceVersion: "239"
  uid: 95b3df94-7647-485d-bbe6-357ef2267852
spec:
  clusterIP: 10.106.161.59
  clusterIPs:
  - 10.106.161.59
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: dns
    port: 53
    protocol: UDP
    targetPort: 11743
  selector:
    k8s-app: kube-dns
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  name: kube-dns
  namespace: kube-system
  resourceVersion: "227"
  uid: b1527d2f-84d7-4953-9695-50546d86f1bb
spec:
  clusterIP: 10.96.244.36
  clusterIPs:
  - 10.96.244.36
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: dns
    port: 53
    protocol: UDP
    targetPort: 11741
  selector:
    k8s-app: kube-dns
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    metallb.io/loadBalancerIPs: 192.0.2.81
    portico.dev/managed: '{"annotations":["metallb.io/loadBalancerIPs"],"ports":["80/TCP","443/TCP"]}'
  creationTimestamp: "2026-12-31T10:59:52Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "319"
  uid: f129e9dd-9a2d-4adb-9768-87c904847dde
spec:
  allocateLoadBalancerNodePorts: true
  clusterIP: 10.106.236.128
  clusterIPs:
  - 10.106.236.128
  externalTrafficPolicy: Local
  healthCheckNodePort: 30564
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  loadBalancerSourceRanges:
  - 192.0.2.0/24
  ports:
  - name: http
    nodePort: 31403
    port: 80
    protocol: TCP
    targetPort: http
  - name: https
    nodePort: 32357
    port: 443
    protocol: TCP
    targetPort: https
  selector:
    portico.dev/ingress-controller: internal
  sessionAffinity: None
  type: LoadBalancer
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-a
  namespace: dns
  resourceVersion: "250"
  uid: 64a659e8-a487-46a0-a106-964c41c6138e
spec:
  containers:
  - args:
    - -conf
    - /etc/coredns/Corefile
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.podIP
    image: example.test/coredns:1
    imagePullPolicy: IfNotPresent
    name: coredns
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /etc/coredns
      name: coredns
    - mountPath: /etc/coredns/custom
      name: coredns-custom
  dnsPolicy: Default
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - configMap:
      defaultMode: 420
      name: coredns
      optional: false
    name: coredns
  - configMap:
      defaultMode: 420
      name: coredns-custom
      optional: true
    name: coredns-custom
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T10:59:47Z"
    status: "True"
    type: Ready
  containerStatuses:
  - image: ""
    imageID: ""
    lastState: {}
    name: coredns
    ready: false
    restartCount: 0
    state:
      running:
        startedAt: "2026-12-31T10:59:46Z"
  phase: Running
  podIP: 127.77.0.5
  podIPs:
  - ip: 127.77.0.5
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-b
  namespace: dns
  resourceVersion: "251"
  uid: b78eb87f-4bd0-4e56-b25f-9a7e21b54632
spec:
  containers:
  - args:
    - -conf
    - /etc/coredns/Corefile
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.podIP
    image: example.test/coredns:1
    imagePullPolicy: IfNotPresent
    name: coredns
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /etc/coredns
      name: coredns
    - mountPath: /etc/coredns/custom
      name: coredns-custom
  dnsPolicy: Default
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - configMap:
      defaultMode: 420
      name: coredns
      optional: false
    name: coredns
  - configMap:
      defaultMode: 420
      name: coredns-custom
      optional: true
    name: coredns-custom
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T10:59:47Z"
    status: "True"
    type: Ready
  containerStatuses:
  - image: ""
    imageID: ""
    lastState: {}
    name: coredns
    ready: false
    restartCount: 0
    state:
      running:
        startedAt: "2026-12-31T10:59:46Z"
  phase: Running
  podIP: 127.77.0.6
  podIPs:
  - ip: 127.77.0.6
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-a
  namespace: kube-system
  resourceVersion: "232"
  uid: a481b011-04a4-4706-aa3c-b14e723dbcd1
spec:
  containers:
  - args:
    - -conf
    - /etc/coredns/Corefile
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.podIP
    image: example.test/coredns:1
    imagePullPolicy: IfNotPresent
    name: coredns
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /etc/coredns
      name: coredns
    - mountPath: /etc/coredns/custom
      name: coredns-custom
  dnsPolicy: Default
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - configMap:
      defaultMode: 420
      name: coredns
      optional: false
    name: coredns
  - configMap:
      defaultMode: 420
      name: coredns-custom
      optional: true
    name: coredns-custom
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T10:59:44Z"
    status: "True"
    type: Ready
  containerStatuses:
  - image: ""
    imageID: ""
    lastState: {}
    name: coredns
    ready: false
    restartCount: 0
    state:
      running:
        startedAt: "2026-12-31T10:59:44Z"
  phase: Running
  podIP: 127.77.0.2
  podIPs:
  - ip: 127.77.0.2
  qosClass: BestEffort
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-b
  namespace: kube-system
  resourceVersion: "233"
  uid: da7913e9-0a91-4b42-bef3-d93e520b17fd
spec:
  containers:
  - args:
    - -conf
    - /etc/coredns/Corefile
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: status.podIP
    image: example.test/coredns:1
    imagePullPolicy: IfNotPresent
    name: coredns
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /etc/coredns
      name: coredns
    - mountPath: /etc/coredns/custom
      name: coredns-custom
  dnsPolicy: Default
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - configMap:
      defaultMode: 420
      name: coredns
      optional: false
    name: coredns
  - configMap:
      defaultMode: 420
      name: coredns-custom
      optional: true
    name: coredns-custom
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T10:59:44Z"
    status: "True"
    type: Ready
  containerStatuses:
  - image: ""
    imageID: ""
    lastState: {}
    name: coredns
    ready: false
    restartCount: 0
    state:
      running:
        startedAt: "2026-12-31T10:59:44Z"
  phase: Running
  podIP: 127.77.0.3
  podIPs:
  - ip: 127.77.0.3
  qosClass: BestEffort
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    portico.dev/applied: 6cbbdff892dfc684
  creationTimestamp: "2026-12-31T10:59:52Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "320"
  uid: f20baa13-194d-43cf-9d01-a9e8c0f624b8
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T10:59:46Z"
  generation: 1
  name: coredns
  namespace: dns
  resourceVersion: "240"
  uid: dd93680b-949d-4b5c-9742-912b3490a4b3
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      k8s-app: kube-dns
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        k8s-app: kube-dns
    spec:
      containers:
      - args:
        - -conf
        - /etc/coredns/Corefile
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        image: example.test/coredns:1
        imagePullPolicy: IfNotPresent
        name: coredns
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /etc/coredns
          name: coredns
        - mountPath: /etc/coredns/custom
          name: coredns-custom
      dnsPolicy: Default
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap:
          defaultMode: 420
          name: coredns
          optional: false
        name: coredns
      - configMap:
          defaultMode: 420
          name: coredns-custom
          optional: true
        name: coredns-custom
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T10:59:43Z"
  generation: 1
  name: coredns
  namespace: kube-system
  resourceVersion: "228"
  uid: 432eed4d-aa74-49a0-bb5f-7693266758bb
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      k8s-app: kube-dns
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        k8s-app: kube-dns
    spec:
      containers:
      - args:
        - -conf
        - /etc/coredns/Corefile
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        image: example.test/coredns:1
        imagePullPolicy: IfNotPresent
        name: coredns
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /etc/coredns
          name: coredns
        - mountPath: /etc/coredns/custom
          name: coredns-custom
      dnsPolicy: Default
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap:
          defaultMode: 420
          name: coredns
          optional: false
        name: coredns
      - configMap:
          defaultMode: 420
          name: coredns-custom
          optional: true
        name: coredns-custom
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    portico.dev/applied: 3fd485fde554a426
    portico.dev/serving: '{"engine":"Traefik","className":"internal"}'
  creationTimestamp: "2026-12-31T10:59:52Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "324"
  uid: 4b527234-e671-426b-80e0-42ba7efcbd19
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      portico.dev/ingress-controller: internal
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        prometheus.io/port: "10254"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/managed-by: portico
        app.kubernetes.io/name: traefik
        portico.dev/ingress-controller: internal
    spec:
      containers:
      - args:
        - --entrypoints.traefik.address=:10254/tcp
        - --entrypoints.traefik.transport.lifecycle.gracetimeout=45s
        - --entrypoints.traefik.transport.lifecycle.requestacceptgracetimeout=15s
        - --entrypoints.web.address=:80/tcp
        - --entrypoints.web.asdefault=true
        - --entrypoints.web.transport.lifecycle.gracetimeout=45s
        - --entrypoints.web.transport.lifecycle.requestacceptgracetimeout=15s
        - --entrypoints.websecure.address=:443/tcp
        - --entrypoints.websecure.asdefault=true
        - --entrypoints.websecure.http.tls=true
        - --entrypoints.websecure.transport.lifecycle.gracetimeout=45s
        - --entrypoints.websecure.transport.lifecycle.requestacceptgracetimeout=15s
        - --global.checknewversion=false
        - --metrics.prometheus=true
        - --ping=true
        - --providers.kubernetesingress=true
        - --providers.kubernetesingress.ingressclass=internal
        - --providers.kubernetesingress.strictprefixmatching=true
        image: docker.io/library/traefik:v3.7.9
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /ping
            port: metrics
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 2
        name: controller
        ports:
        - containerPort: 80
          name: http
          protocol: TCP
        - containerPort: 443
          name: https
          protocol: TCP
        - containerPort: 10254
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /ping
            port: metrics
            scheme: HTTP
          periodSeconds: 2
          successThreshold: 3
          timeoutSeconds: 2
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 65532
          runAsNonRoot: true
          runAsUser: 65532
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /tmp
          name: tmp
      dnsPolicy: ClusterFirst
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext:
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      serviceAccount: portico-internal
      serviceAccountName: portico-internal
      terminationGracePeriodSeconds: 65
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            portico.dev/ingress-controller: internal
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            portico.dev/ingress-controller: internal
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: tmp
status: {}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  creationTimestamp: "2026-12-31T10:59:48Z"
  generation: 1
  name: app
  namespace: shop
  resourceVersion: "268"
  uid: bfad5054-6dd3-44d5-a30a-3ce830efb792
spec:
  rules:
  - host: app.home.example
status:
  loadBalancer:
    ingress:
    - ip: 192.0.2.1
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  annotations:
    portico.dev/applied: 9183b7bf5103859a
  creationTimestamp: "2026-12-31T10:59:52Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: internal
  resourceVersion: "323"
  uid: 02319436-545d-4e3e-8f13-78e1ae130989
spec:
  controller: traefik.io/ingress-controller
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    portico.dev/applied: 24f0e1c161c28d51
  creationTimestamp: "2026-12-31T10:59:53Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "325"
  uid: 04197bd1-0711-4799-88a9-c368ca280a09
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      portico.dev/ingress-controller: internal
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    portico.dev/applied: 53acd79f73b30070
  creationTimestamp: "2026-12-31T10:59:52Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico:ingress:internal:traefik
  resourceVersion: "321"
  uid: 68469ac2-e7be-45be-a6c3-413638480030
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  - nodes
  - secrets
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingressclasses
  - ingresses
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    portico.dev/applied: 5dbc04c0ee8d11c7
  creationTimestamp: "2026-12-31T10:59:52Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico:ingress:internal:traefik
  resourceVersion: "322"
  uid: 493d48c8-df8a-4495-bc48-c1a72cd864e7
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico:ingress:internal:traefik
subjects:
- kind: ServiceAccount
  name: portico-internal
  namespace: shop
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  creationTimestamp: "2026-12-31T10:59:49Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/exposure-policy: no-external-ips
  name: external-ips.no-external-ips.exposure.portico.dev
  ownerReferences:
  - apiVersion: portico.dev/v1alpha1
    controller: true
    kind: ExposurePolicy
    name: no-external-ips
    uid: dc5ca322-e587-4c08-9f82-32f6cedaa8a6
  resourceVersion: "277"
  uid: 346f56a6-be1e-4498-8e0a-c76e92077714
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: 'request.resource.resource == "exposurepolicies" ? request.dryRun
      && request.options.?fieldManager.orValue("") == "external-ips.no-external-ips.exposure.portico.dev"
      : !((oldObject != null && object.spec.?ports == oldObject.spec.?ports && object.spec.?selector
      == oldObject.spec.?selector && object.spec.?type == oldObject.spec.?type) &&
      (oldObject != null && object.spec.?externalIPs.orValue([]) == oldObject.spec.?externalIPs.orValue([])))
      && [0].exists(p, object.spec.?externalIPs.orValue([]).exists(v, v != "" && !(isIP(v)
      && [ip(v)].all(a, false && !false))))'
    name: applies
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - services
      scope: '*'
    - apiGroups:
      - portico.dev
      apiVersions:
      - '*'
      operations:
      - UPDATE
      resourceNames:
      - no-external-ips
      resources:
      - exposurepolicies/status
      scope: '*'
  validations:
  - expression: '!(request.resource.resource == "exposurepolicies") && (size(variables.refused)
      == 0 || authorizer.group("network.openshift.io").resource("service").subresource("externalips").check("create").allowed())'
    message: ExposurePolicy "no-external-ips" (externalIPs) does not permit the external
      IP given. It allows none, except with the permission to create service/externalips
      in the API group "network.openshift.io", cluster-wide. A Service that already
      has the address keeps it only with the same ports, selector and type
    messageExpression: 'request.resource.resource == "exposurepolicies" ? "revision
      35abd95fb64b5eda is in force" : "ExposurePolicy \"no-external-ips\" (externalIPs)
      does not permit the external IP " + (size(variables.shown) > 600 ? variables.shown.substring(0,
      600) + " and more" : variables.shown) + ". It allows none, except with the permission
      to create service/externalips in the API group \"network.openshift.io\", cluster-wide.
      A Service that already has the address keeps it only with the same ports, selector
      and type"'
    reason: Forbidden
  variables:
  - expression: (oldObject != null && object.spec.?ports == oldObject.spec.?ports
      && object.spec.?selector == oldObject.spec.?selector && object.spec.?type ==
      oldObject.spec.?type)
    name: keeps
  - expression: ([0].map(p, object.spec.?externalIPs.orValue([]).filter(v, v != ""
      && !(isIP(v) && [ip(v)].all(a, false && !false)) && !(variables.keeps && v in
      oldObject.spec.?externalIPs.orValue([]))))).filter(values, size(values) > 0)
    name: refused
  - expression: variables.refused.map(values, values.map(v, strings.quote(v)).join(",
      ")).join(", ")
    name: shown
status: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  creationTimestamp: "2026-12-31T10:59:50Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/exposure-policy: no-external-ips
  name: external-ips.no-external-ips.exposure.portico.dev
  ownerReferences:
  - apiVersion: portico.dev/v1alpha1
    controller: true
    kind: ExposurePolicy
    name: no-external-ips
    uid: dc5ca322-e587-4c08-9f82-32f6cedaa8a6
  resourceVersion: "282"
  uid: 5f604869-c2d8-4b54-8303-2fcb76b16565
spec:
  policyName: external-ips.no-external-ips.exposure.portico.dev
  validationActions:
  - Deny
