apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/records
  generation: 1
  name: lan
  resourceVersion: "61"
  uid: 3a4540c4-b10c-4c38-9e09-6153486398c0
spec:
  builtin: {}
  burstLimit: 25%
  deleteAfter: 0s
  deletionLimit: 0
  deletionPolicy: Delete
  domains:
  - home.example
  owner: homelab
  policy: Sync
  staleAfter: 24h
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
    message: 1 of the target's names would be removed or change hands, and are held.
      Restore their objects, or run `portico approve lan`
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
kind: DNSTarget
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: shared
  resourceVersion: "60"
  uid: 1d0e46d2-5e89-4570-abec-3f0247ee6ddf
spec:
  builtin:
    upstreams:
    - 192.0.2.53:53
  burstLimit: 25%
  deleteAfter: 30s
  deletionPolicy: Retain
  domains:
  - shared.example
  owner: homelab
  policy: Sync
  staleAfter: 24h
  targetFrom: Annotation
  ttl: 60s
status:
  backend: builtin
  conditions:
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: 'names are published, but no other name can be looked up: the upstream
      192.0.2.53:53 of shared.example has not answered yet'
    observedGeneration: 1
    reason: UpstreamUntried
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: every selected kind is read
    observedGeneration: 1
    reason: Known
    status: "True"
    type: SourcesReadable
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: the backend answers
    observedGeneration: 1
    reason: Reachable
    status: "True"
    type: BackendReachable
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: no removal waits for approval
    observedGeneration: 1
    reason: NoneHeld
    status: "False"
    type: DeletionsHeld
  domains:
  - shared.example
  names: 0
  observedGeneration: 1
  problemCount: 0
---
apiVersion: portico.dev/v1alpha1
kind: Router
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: firewall
  resourceVersion: "57"
  uid: c55cb1a7-4a54-4216-893d-4f27066331d8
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
      sent again before 2026-12-31T11:32:20Z; changed ones are tried at once'
    observedGeneration: 1
    reason: AuthenticationFailed
    status: "False"
    type: Ready
  observedGeneration: 1
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/ingress
  generation: 1
  name: compatible
  resourceVersion: "76"
  uid: 7a2c4427-9d8b-4935-b73a-01c64c08cd29
spec:
  deletionPolicy: Delete
  drainSeconds: 15
  engine: Traefik
  namespace: shop
  nginxCompatibility: true
  publish:
    platform: MetalLB
    ports:
      http: 80
      https: 443
      metrics: 10254
    recreate: Never
    type: LoadBalancer
  replicas: 2
  workload: Deployment
status:
  conditions:
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: the Service has no address yet; a cluster with no provider of load balancers
      needs another publish.type
    observedGeneration: 1
    reason: LoadBalancerPending
    status: "False"
    type: LoadBalancerReady
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: none of the engine's pods is available
    observedGeneration: 1
    reason: NoPodAvailable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: the pods are being replaced
    observedGeneration: 1
    reason: RollingOut
    status: "True"
    type: Progressing
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: nothing is wrong
    observedGeneration: 1
    reason: AsAsked
    status: "False"
    type: Degraded
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: no change waits for publish.recreate
    observedGeneration: 1
    reason: NotRequired
    status: "False"
    type: RecreateRequired
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: none of the engine's pods is available
    observedGeneration: 1
    reason: NoPodAvailable
    status: "False"
    type: Ready
  lastService:
    metadata:
      annotations:
        portico.dev/managed: '{"ports":["80/TCP","443/TCP"]}'
      labels:
        app.kubernetes.io/managed-by: portico
        portico.dev/ingress-controller: compatible
      uid: b9e70e40-0bd7-4777-a7a4-14cda4748c80
    spec:
      externalTrafficPolicy: Local
      ports:
      - name: http
        port: 80
        protocol: TCP
        targetPort: http
      - name: https
        port: 443
        protocol: TCP
        targetPort: https
      selector:
        portico.dev/ingress-controller: compatible
      type: LoadBalancer
    status:
      loadBalancer: {}
  lastSpec: '{"engine":"Traefik","namespace":"shop","nginxCompatibility":true,"workload":"Deployment","replicas":2,"drainSeconds":15,"publish":{"type":"LoadBalancer","platform":"MetalLB","recreate":"Never","ports":{"http":80,"https":443,"metrics":10254}},"deletionPolicy":"Delete"}'
  observedGeneration: 1
  serving:
    className: compatible
    engine: Traefik
    nginxAnnotations: true
---
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/ingress
  generation: 1
  name: internal
  resourceVersion: "78"
  uid: ec35c8c5-4cbb-4e44-837b-852c0cfa793d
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
  workload: Deployment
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
  - lastTransitionTime: "2026-12-31T11:00:03Z"
    message: kube-proxy lets in only the source ranges
    observedGeneration: 1
    reason: Enforced
    status: "True"
    type: SourceRangesEnforced
  lastService:
    metadata:
      annotations:
        metallb.io/loadBalancerIPs: 192.0.2.81
        portico.dev/managed: '{"annotations":["metallb.io/loadBalancerIPs"],"ports":["80/TCP","443/TCP"]}'
      labels:
        app.kubernetes.io/managed-by: portico
        portico.dev/ingress-controller: internal
      uid: 4491802e-b9b0-437a-a9e3-ddf8637dc6d9
    spec:
      allocateLoadBalancerNodePorts: false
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
        port: 80
        protocol: TCP
        targetPort: http
      - name: https
        port: 443
        protocol: TCP
        targetPort: https
      selector:
        portico.dev/ingress-controller: internal
      sessionAffinity: None
      type: LoadBalancer
    status:
      loadBalancer: {}
  lastSpec: '{"engine":"Traefik","namespace":"shop","workload":"Deployment","replicas":2,"drainSeconds":15,"publish":{"type":"LoadBalancer","platform":"MetalLB","addresses":["192.0.2.81"],"allowedSourceRanges":["192.0.2.0/24"],"recreate":"Never","ports":{"http":80,"https":443,"metrics":10254}},"deletionPolicy":"Delete"}'
  observedGeneration: 1
  serving:
    className: internal
    engine: Traefik
---
apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: no-external-ips
  resourceVersion: "80"
  uid: 2201dd50-2e47-4c58-b8de-4ad69c5ed08c
spec:
  action: Deny
  externalIPs: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-31T11:00:13Z"
    message: the API server does not run the ValidatingAdmissionPolicy external-ips.no-external-ips.exposure.portico.dev;
      turn its admission plugin ValidatingAdmissionPolicy on
    observedGeneration: 1
    reason: NotEnforced
    status: "False"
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: dns
  resourceVersion: "13"
  uid: cf29800e-cf0d-4547-912e-5347cbbd68dc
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/corefile
  generation: 1
  name: kube-system
  resourceVersion: "14"
  uid: b37651f9-ab6c-4d19-938e-8f542a74cb97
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    kubernetes.io/metadata.name: default
  name: default
  resourceVersion: "15"
  uid: e3f0a087-5ca4-44fa-bbcf-89a2b4e6b992
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    kubernetes.io/metadata.name: dns
  name: dns
  resourceVersion: "16"
  uid: 4db20b01-7986-4278-8b14-2d9f755ef8dc
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  name: kube-system
  resourceVersion: "17"
  uid: eb4579bd-3693-41c4-9715-d3277f8482f4
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    kubernetes.io/metadata.name: portico-system
  name: portico-system
  resourceVersion: "18"
  uid: 571e6b8a-1615-429d-b777-0150374dba95
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    kubernetes.io/metadata.name: shop
  name: shop
  resourceVersion: "19"
  uid: bdfa8f9a-c483-460b-822a-1cb4db7c0b69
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: coredns
  namespace: dns
  resourceVersion: "20"
  uid: 59773c7c-2834-48d6-96c3-aab115974128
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
  state.json: '{"version":1,"owner":"dns","ownerUID":"cf29800e-cf0d-4547-912e-5347cbbd68dc","mode":"Corefile"}'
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: portico-coredns
  namespace: dns
  resourceVersion: "48"
  uid: 5dd055ae-bf55-4333-b488-4a18a901a65c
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: coredns
  namespace: kube-system
  resourceVersion: "22"
  uid: 5a7e3ebe-dbc0-4b92-992e-4e63576d24bb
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: coredns-custom
  namespace: kube-system
  resourceVersion: "23"
  uid: 773070a0-2459-4d3d-b3d5-2bf0d58e1eaf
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
  state.json: '{"version":1,"owner":"kube-system","ownerUID":"b37651f9-ab6c-4d19-938e-8f542a74cb97","mode":"Custom"}'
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: portico-coredns
  namespace: kube-system
  resourceVersion: "49"
  uid: 156d9eb3-d7bd-4de5-a49a-b506492e9ff2
---
apiVersion: v1
data:
  data.json: '{"format":1,"address":"127.0.0.1:40109","refusals":[{"at":"2026-12-31T10:59:50.165800338Z","salt":"FAT4PUVX3C5BKJANFO7VV3M5WR","digest":"9d76","cause":"the
    username or the password is wrong; correct the Secret"}]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: logins
  name: portico-logins-login-162d1ca2fa9d4157
  namespace: portico-system
  resourceVersion: "25"
  uid: dba9823b-e4c9-482b-9398-6c3836dda98a
---
apiVersion: v1
data:
  data.json: '{"version":1,"ranges":["192.0.2.0/24"]}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: ranges
  name: portico-ranges-internal
  namespace: portico-system
  resourceVersion: "69"
  uid: a135b5a5-550c-45ac-8d30-19e4974b2773
---
apiVersion: v1
data:
  data.json: |
    {"version":1,"serial":1798714790,"checksum":"4a666398e3c0d0dd","names":{
    "gone.home.example":{"mark":"portico/v1 owner=homelab target=lan for=Ingress/shop/gone","records":[{"type":"A","values":["192.0.2.2"],"ttl":60}]}
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-names-18
  namespace: portico-system
  resourceVersion: "26"
  uid: b1f0a78f-2c67-4b9f-8338-ca876ff7c6fc
---
apiVersion: v1
data:
  data.json: |
    {"version":1,"serial":1798714791,"checksum":"ba5981be7d87e704","names":{
    "app.home.example":{"mark":"portico/v1 owner=homelab target=lan for=Ingress/shop/app","records":[{"type":"A","values":["192.0.2.1"],"ttl":60}]}
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-names-24
  namespace: portico-system
  resourceVersion: "27"
  uid: 6b5c056e-a5d8-4082-98cb-81fcb7526a68
---
apiVersion: v1
data:
  data.json: |
    {"version":2,"serial":1798714803,"checksum":"341e308fafb222e6","upstreams":{"shared.example":{"shared":["192.0.2.53:53"]}},"zones":{
    "home.example":["lan"],
    "shared.example":["shared"]
    }}
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/state: records
  name: portico-records-zones
  namespace: portico-system
  resourceVersion: "59"
  uid: ca56dd4d-074a-42b5-86c2-01f2bb3c4239
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    portico.dev/applied: 6b869a0f31749e2e
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico-compatible.traefik-paths
  namespace: shop
  resourceVersion: "67"
  uid: d11ba950-203d-4fb6-8602-b3856c72d8b2
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: kube-dns
  namespace: dns
  resourceVersion: "29"
  uid: c3e16dc4-5b62-4de3-946e-b92ec9a247a2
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  name: kube-dns
  namespace: kube-system
  resourceVersion: "30"
  uid: 681a3a6a-9f5e-4789-978c-4abfbd3b6e2e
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
    portico.dev/managed: '{"ports":["80/TCP","443/TCP"]}'
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/source-ranges
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico-compatible
  namespace: shop
  resourceVersion: "63"
  uid: b9e70e40-0bd7-4777-a7a4-14cda4748c80
spec:
  externalTrafficPolicy: Local
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: http
  - name: https
    port: 443
    protocol: TCP
    targetPort: https
  selector:
    portico.dev/ingress-controller: compatible
  type: LoadBalancer
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    metallb.io/loadBalancerIPs: 192.0.2.81
    portico.dev/managed: '{"annotations":["metallb.io/loadBalancerIPs"],"ports":["80/TCP","443/TCP"]}'
  creationTimestamp: "2026-12-31T11:00:03Z"
  finalizers:
  - portico.dev/source-ranges
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "70"
  uid: 4491802e-b9b0-437a-a9e3-ddf8637dc6d9
spec:
  allocateLoadBalancerNodePorts: false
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
    port: 80
    protocol: TCP
    targetPort: http
  - name: https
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-a
  namespace: dns
  resourceVersion: "32"
  uid: 083e9c92-22fb-4a1a-aaf5-b91ad1009828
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-b
  namespace: dns
  resourceVersion: "33"
  uid: 74721280-a5a2-4621-a197-119082b4027e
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-a
  namespace: kube-system
  resourceVersion: "34"
  uid: 0cea1a71-6355-4da6-b053-4b2f60dab193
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    k8s-app: kube-dns
  name: coredns-b
  namespace: kube-system
  resourceVersion: "35"
  uid: ac70fc78-7f8b-482b-b62a-170a92d4c06b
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
    portico.dev/applied: 45760e7e7ee1f080
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico-compatible
  namespace: shop
  resourceVersion: "64"
  uid: 5d23ff96-e48e-4e91-874b-84f3259cf81a
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    portico.dev/applied: 6cbbdff892dfc684
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "36"
  uid: 5f78c504-4faa-4a3a-ae94-739db4241679
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: coredns
  namespace: dns
  resourceVersion: "37"
  uid: 0239cb37-802c-42eb-b1d5-f23791bc9bfb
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: coredns
  namespace: kube-system
  resourceVersion: "38"
  uid: 1ec7c683-d95d-4861-b28f-20bdce3b1fdd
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
    portico.dev/applied: ed9b597035c1f452
    portico.dev/serving: '{"engine":"Traefik","className":"compatible","nginxAnnotations":true}'
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico-compatible
  namespace: shop
  resourceVersion: "73"
  uid: 4f5567ba-fe1c-4c70-bece-8837d4192826
spec:
  replicas: 2
  selector:
    matchLabels:
      portico.dev/ingress-controller: compatible
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: controller
        prometheus.io/port: "10254"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/managed-by: portico
        app.kubernetes.io/name: traefik
        portico.dev/ingress-controller: compatible
    spec:
      containers:
      - args:
        - --entrypoints.closed.address=127.0.0.1:0
        - --entrypoints.closed.http.middlewares=closed@file
        - --entrypoints.traefik.address=:10254/tcp
        - --entrypoints.traefik.transport.lifecycle.gracetimeout=45s
        - --entrypoints.traefik.transport.lifecycle.requestacceptgracetimeout=15s
        - --entrypoints.web.address=:80/tcp
        - --entrypoints.web.asdefault=true
        - --entrypoints.web.transport.lifecycle.gracetimeout=45s
        - --entrypoints.web.transport.lifecycle.requestacceptgracetimeout=15s
        - --entrypoints.web.transport.respondingtimeouts.readtimeout=3600s
        - --entrypoints.websecure.address=:443/tcp
        - --entrypoints.websecure.asdefault=true
        - --entrypoints.websecure.http.tls=true
        - --entrypoints.websecure.transport.lifecycle.gracetimeout=45s
        - --entrypoints.websecure.transport.lifecycle.requestacceptgracetimeout=15s
        - --entrypoints.websecure.transport.respondingtimeouts.readtimeout=3600s
        - --global.checknewversion=false
        - --metrics.prometheus=true
        - --ping=true
        - --providers.file.directory=/run/portico
        - --providers.kubernetesingressnginx=true
        - --providers.kubernetesingressnginx.controllerclass=portico.dev/ingress-compatible
        - --providers.kubernetesingressnginx.httpentrypoint=closed
        - --providers.kubernetesingressnginx.httpsentrypoint=closed
        - --providers.kubernetesingressnginx.ingressclass=compatible
        - --providers.kubernetesingressnginx.ingressclassbyname=true
        - --providers.kubernetesingressnginx.proxybodysize=0
        - --providers.kubernetesingressnginx.proxyrequestbuffering=true
        - --providers.kubernetesingressnginx.strictvalidatepathtype=false
        - --providers.kubernetesingressnginx.watchingresswithoutclass=false
        - --providers.providersthrottleduration=200ms
        image: docker.io/library/traefik:v3.7.9
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /ping
            port: metrics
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
        startupProbe:
          failureThreshold: 150
          httpGet:
            path: /loaded
            port: metrics
          periodSeconds: 2
          successThreshold: 1
          timeoutSeconds: 2
        volumeMounts:
        - mountPath: /tmp
          name: tmp
        - mountPath: /run/portico
          name: routes
          readOnly: true
      - args:
        - traefik-routes
        - --directory=/run/portico
        - --settings={"serving":{"engine":"","className":"compatible"},"provider":{"proxybodysize":"0","proxyrequestbuffering":"true","strictvalidatepathtype":"false"},"holders":{"Namespace":"shop","Name":"portico-compatible.traefik-paths"}}
        image: example.test/portico:1
        name: routes
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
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
        volumeMounts:
        - mountPath: /run/portico
          name: routes
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      serviceAccountName: portico-compatible
      terminationGracePeriodSeconds: 65
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            portico.dev/ingress-controller: compatible
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            portico.dev/ingress-controller: compatible
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: tmp
      - emptyDir:
          medium: Memory
        name: routes
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    portico.dev/applied: 3fd485fde554a426
    portico.dev/serving: '{"engine":"Traefik","className":"internal"}'
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "39"
  uid: ab8edf04-bd48-49cb-96cd-e4fa754e7b7b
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  name: app
  namespace: shop
  resourceVersion: "40"
  uid: 6d7eb6bc-04dd-49ad-8f8d-741ee673a73e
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
    portico.dev/applied: 3983c5f85e2e682c
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: compatible
  resourceVersion: "68"
  uid: 8edc2166-6fc5-438d-9e5a-4cee8280557f
spec:
  controller: portico.dev/ingress-compatible
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  annotations:
    portico.dev/applied: 9183b7bf5103859a
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: internal
  resourceVersion: "41"
  uid: 50f6c231-9ffc-499b-ac51-15df9a577048
spec:
  controller: traefik.io/ingress-controller
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    portico.dev/applied: 8e028dd7f6e92ed0
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico-compatible
  namespace: shop
  resourceVersion: "74"
  uid: 898ef99f-df3b-4b38-9d57-714747a9aff0
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      portico.dev/ingress-controller: compatible
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  currentHealthy: 0
  desiredHealthy: 0
  disruptionsAllowed: 0
  expectedPods: 0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    portico.dev/applied: 24f0e1c161c28d51
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal
  namespace: shop
  resourceVersion: "42"
  uid: d08cb1a0-d647-4538-a64b-0cd5ab84497c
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
    portico.dev/applied: 6ce18677e7a7c518
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico:ingress:compatible:traefik
  resourceVersion: "65"
  uid: 6e1eb1ec-2404-43da-a48e-cabb6306771d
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
- apiGroups:
  - ""
  resourceNames:
  - portico-compatible.traefik-paths
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    portico.dev/applied: 53acd79f73b30070
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico:ingress:internal:traefik
  resourceVersion: "43"
  uid: ad7e6831-9da7-445c-b384-1854069f23ef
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
    portico.dev/applied: 3d6fdebf6c3d48b5
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: compatible
  name: portico:ingress:compatible:traefik
  resourceVersion: "66"
  uid: af36f915-f13c-406d-98a0-7c70b7db89ad
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: portico:ingress:compatible:traefik
subjects:
- kind: ServiceAccount
  name: portico-compatible
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    portico.dev/applied: 5dbc04c0ee8d11c7
  creationTimestamp: "2026-12-31T11:00:03Z"
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico:ingress:internal:traefik
  resourceVersion: "44"
  uid: 88950579-212c-4851-be01-65357976b99b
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
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 2
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/exposure-policy: no-external-ips
  name: external-ips.no-external-ips.exposure.portico.dev
  ownerReferences:
  - apiVersion: portico.dev/v1alpha1
    controller: true
    kind: ExposurePolicy
    name: no-external-ips
    uid: 2201dd50-2e47-4c58-b8de-4ad69c5ed08c
  resourceVersion: "55"
  uid: 4a89a1bd-483a-4e91-817d-a0f24b5ddedd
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
  - expression: 'request.resource.resource == "exposurepolicies" ? !(request.dryRun
      && request.options.?fieldManager.orValue("") == "external-ips.no-external-ips.exposure.portico.dev")
      : size(variables.refused) == 0 || authorizer.group("network.openshift.io").resource("service").subresource("externalips").check("create").allowed()
      // If the cost limit is exceeded, the object is too large to judge: split it into smaller ones.'
    message: ExposurePolicy "no-external-ips" (externalIPs) does not permit the external
      IP given. It allows none, except with the permission to create service/externalips
      in the API group "network.openshift.io", cluster-wide. A Service that already
      has the address keeps it only with the same ports, selector and type
    messageExpression: 'request.resource.resource == "exposurepolicies" ? "revision
      24f88c4bd17130ee is in force" : size(variables.refused) == 0 ? "" : "ExposurePolicy
      \"no-external-ips\" (externalIPs) does not permit the external IP " + (size(variables.shown)
      > 600 ? variables.shown.substring(0, 600) + " and more" : variables.shown) +
      ". It allows none, except with the permission to create service/externalips
      in the API group \"network.openshift.io\", cluster-wide. A Service that already
      has the address keeps it only with the same ports, selector and type"'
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
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    portico.dev/applied: 38a38a5b5e34a697
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal.nginx-guards
  resourceVersion: "71"
  uid: 1485630c-88c9-4a8e-8ac2-92e8c729b4b4
spec:
  matchConditions:
  - expression: object.spec.?ingressClassName.orValue(object.metadata.?annotations[?"kubernetes.io/ingress.class"].orValue(""))
      == "internal"
    name: served
  matchConstraints:
    resourceRules:
    - apiGroups:
      - networking.k8s.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - ingresses
  validations:
  - expression: size(variables.lost) == 0 || variables.stored
    messageExpression: '"the IngressController internal runs Traefik, which would
      serve this Ingress without " + variables.lost[0] + ": restrict access in another
      way and remove that, set nginxCompatibility, or add " + variables.owner + variables.lost[0].substring(28)
      + " to its acceptDifferences"'
    reason: Forbidden
  - expression: size(object.metadata.?annotations.orValue({}).filter(key, key.lowerAscii()
      == "traefik.ingress.kubernetes.io/router.priority" && size(object.metadata.annotations[key])
      > 16)) == 0 || (oldObject != null && object.spec == oldObject.spec && size(oldObject.metadata.?annotations.orValue({}).filter(key,
      key.lowerAscii() == "traefik.ingress.kubernetes.io/router.priority" && size(oldObject.metadata.annotations[key])
      > 16)) > 0)
    message: 'router.priority may have 16 characters at most, so that the namespace
      which has a host and path can keep it: choose a lower one'
    reason: Forbidden
  variables:
  - expression: '{"nginx.ingress.kubernetes.io/allowlist-source-range":"0.0.0.0/0,::/0","nginx.ingress.kubernetes.io/auth-proxy-set-headers":"","nginx.ingress.kubernetes.io/auth-snippet":"","nginx.ingress.kubernetes.io/auth-tls-match-cn":"","nginx.ingress.kubernetes.io/auth-tls-secret":"","nginx.ingress.kubernetes.io/auth-tls-verify-client":"off","nginx.ingress.kubernetes.io/auth-tls-verify-depth":"","nginx.ingress.kubernetes.io/auth-type":"","nginx.ingress.kubernetes.io/auth-url":"","nginx.ingress.kubernetes.io/blacklist-source-range":"","nginx.ingress.kubernetes.io/configuration-snippet":"","nginx.ingress.kubernetes.io/denylist-source-range":"","nginx.ingress.kubernetes.io/enable-modsecurity":"false","nginx.ingress.kubernetes.io/enable-owasp-core-rules":"false","nginx.ingress.kubernetes.io/modsecurity-snippet":"","nginx.ingress.kubernetes.io/satisfy":"all","nginx.ingress.kubernetes.io/server-snippet":"","nginx.ingress.kubernetes.io/stream-snippet":"","nginx.ingress.kubernetes.io/whitelist-source-range":"0.0.0.0/0,::/0"}'
    name: guards
  - expression: '[]'
    name: accepted
  - expression: request.namespace + "/" + object.metadata.name + ":"
    name: owner
  - expression: object.metadata.?annotations.orValue({}).filter(key, key in variables.guards
      && !(object.metadata.annotations[key].trim() in ["", variables.guards[key]])
      && !(variables.owner + key.substring(28) in variables.accepted))
    name: lost
  - expression: oldObject != null && object.spec == oldObject.spec && oldObject.spec.?ingressClassName.orValue(oldObject.metadata.?annotations[?"kubernetes.io/ingress.class"].orValue(""))
      == "internal" && size(oldObject.metadata.?annotations.orValue({}).filter(key,
      key in variables.guards && !(oldObject.metadata.annotations[key].trim() in ["",
      variables.guards[key]]) && !(variables.owner + key.substring(28) in variables.accepted)))
      > 0
    name: stored
status: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  creationTimestamp: "2026-12-31T11:00:03Z"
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
    uid: 2201dd50-2e47-4c58-b8de-4ad69c5ed08c
  resourceVersion: "51"
  uid: 3e7af986-b8d8-4a62-bcfa-09b6d847010d
spec:
  policyName: external-ips.no-external-ips.exposure.portico.dev
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    portico.dev/applied: c3c1dd47026a83f5
  creationTimestamp: "2026-12-31T11:00:03Z"
  generation: 1
  labels:
    app.kubernetes.io/managed-by: portico
    portico.dev/ingress-controller: internal
  name: portico-internal.nginx-guards
  resourceVersion: "72"
  uid: 133fed4e-4e67-4128-aa44-0feac3f1abec
spec:
  policyName: portico-internal.nginx-guards
  validationActions:
  - Deny
