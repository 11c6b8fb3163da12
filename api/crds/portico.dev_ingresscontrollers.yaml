---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ingresscontrollers.portico.dev
spec:
  group: portico.dev
  names:
    categories:
    - portico
    kind: IngressController
    listKind: IngressControllerList
    plural: ingresscontrollers
    singular: ingresscontroller
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.serving.engine
      name: Engine
      type: string
    - jsonPath: .status.serving.className
      name: Class
      type: string
    - jsonPath: .status.addresses[0]
      name: Address
      type: string
    - jsonPath: .status.scope
      name: Scope
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.allowedSourceRanges
      name: Allowed
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'IngressController is one way into the cluster: an engine''s
          pods, their Service and an IngressClass.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: IngressControllerSpec says which engine runs, what it serves
              and how it is reached.
            properties:
              acceptDifferences:
                description: |-
                  AcceptDifferences each accept one difference on one Ingress, which would otherwise stop a change of engine or close
                  its paths. The message that reports a difference gives its key, such as shop/admin:server-snippet.
                items:
                  maxLength: 512
                  type: string
                maxItems: 4096
                type: array
                x-kubernetes-list-type: set
              acceptIgnoredAnnotations:
                description: |-
                  AcceptIgnoredAnnotations names access-control annotations that may lose their effect under Traefik on every Ingress,
                  such as nginx.ingress.kubernetes.io/server-snippet, and such keys of nginx's ConfigMap. acceptDifferences is narrower.
                items:
                  maxLength: 317
                  type: string
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              accessLog:
                description: AccessLog writes a line for each request to the pod's
                  log. When left out, ingress-nginx does and Traefik does not.
                type: boolean
              adoptClass:
                description: AdoptClass takes over an existing IngressClass of that
                  name.
                type: boolean
              autoscaling:
                description: Autoscaling has a HorizontalPodAutoscaler choose the
                  number of pods.
                properties:
                  cpuPercent:
                    description: CPUPercent is the use of requested CPU to aim for.
                      It is 80 when no target is set.
                    format: int32
                    minimum: 1
                    type: integer
                  maxReplicas:
                    description: MaxReplicas is the greatest number of pods.
                    format: int32
                    minimum: 1
                    type: integer
                  memoryPercent:
                    description: MemoryPercent is the use of requested memory to aim
                      for.
                    format: int32
                    minimum: 1
                    type: integer
                  minReplicas:
                    default: 2
                    description: MinReplicas is the least number of pods.
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - maxReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas must not exceed maxReplicas
                  rule: self.minReplicas <= self.maxReplicas
              className:
                description: ClassName names the IngressClass, and with gatewayAPI
                  the GatewayClass. The object's name when left out.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              config:
                additionalProperties:
                  type: string
                description: |-
                  Config holds ingress-nginx's ConfigMap, or Traefik's static options by the names of their flags, such as log.level. With
                  nginxCompatibility, Traefik also takes some of nginx's settings. Keys that Portico itself sets, or that contradict a field, are
                  refused.
                maxProperties: 512
                type: object
              controllerName:
                description: |-
                  ControllerName is the IngressClass's spec.controller, such as k8s.io/ingress-nginx.
                  When left out, an existing class keeps its own if the engine can serve it.
                maxLength: 250
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[-A-Za-z0-9/._~]+$
                type: string
                x-kubernetes-validations:
                - message: 'names under portico.dev/ are Portico''s own: leave controllerName
                    out to get one'
                  rule: '!self.startsWith(''portico.dev/'')'
              defaultCertificate:
                description: DefaultCertificate is the TLS Secret for hosts that have
                  none of their own.
                properties:
                  name:
                    description: Name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace of the Secret; the controller's when left
                      out. Traefik can use no other.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              defaultClass:
                description: |-
                  DefaultClass marks the IngressClass as the one that new Ingresses get when they name none. It is refused while another IngressClass
                  is the default.
                type: boolean
              deletionPolicy:
                default: Delete
                description: |-
                  DeletionPolicy is Delete, which removes the pods, the Service and the class when this object is deleted, or Retain, which leaves
                  them running. An IngressController of the same name then takes them back.
                enum:
                - Retain
                - Delete
                type: string
              domain:
                description: Domain claims the DNS name *.domain for this controller's
                  addresses.
                maxLength: 251
                pattern: ^[\p{L}\p{N}_-]{1,63}(\.[\p{L}\p{N}_-]{1,63})*\.?$
                type: string
              drainSeconds:
                default: 15
                description: |-
                  DrainSeconds is how long a pod that was told to stop still takes new connections. Make it longer than the load balancer needs to
                  notice.
                format: int32
                maximum: 3600
                minimum: 0
                type: integer
              engine:
                default: Traefik
                description: Engine is the proxy. IngressNGINX is the community's
                  ingress-nginx, which is retired. It runs without its admission webhook.
                enum:
                - Traefik
                - IngressNGINX
                type: string
              gatewayAPI:
                description: |-
                  GatewayAPI makes a GatewayClass and serves its Gateways, whose listeners name the published ports. It needs the CRDs of Gateway API
                  1.5 or later.
                type: boolean
              http:
                description: HTTP holds the redirect to HTTPS, the limits of a request,
                  and the headers to hide.
                properties:
                  hideHeaders:
                    description: HideHeaders are taken out of the backends' responses,
                      such as X-Powered-By.
                    items:
                      maxLength: 128
                      pattern: ^[A-Za-z0-9_-]+$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  maxBodySize:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxBodySize is the largest request body, such as 8Mi. 0 is no limit. When left out, ingress-nginx has 1Mi, and Traefik has no limit.
                      Traefik buffers requests to enforce it, and without nginxCompatibility responses too. A larger body gets 413. Where nginx's
                      annotations are read, proxy-body-size overrides it.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, such as 8Mi; nginx's 8m
                        is written 8Mi
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9.]+([kMGT]|[KMGT]i)?$'')'
                  readTimeout:
                    description: |-
                      ReadTimeout is how long a client may take to send a request: for Traefik all of it, and for ingress-nginx each piece of the body.
                      When left out: 60s, or 1h for Traefik with nginxCompatibility.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 168h, such as 60s
                      rule: duration(self) >= duration('1s') && duration(self) <=
                        duration('168h')
                  redirectToHTTPS:
                    description: |-
                      RedirectToHTTPS answers plain HTTP with a redirect to port 443, also for hosts that have no certificate, except below
                      /.well-known/acme-challenge/. Without it, ingress-nginx and Traefik with nginxCompatibility redirect only the hosts that have a
                      certificate.
                    type: boolean
                type: object
              image:
                description: Image replaces the engine's default image. When it changes,
                  no pod is stopped until the new image has been seen to start.
                maxLength: 1024
                pattern: ^\S+$
                type: string
              namespace:
                default: ingress
                description: Namespace holds the pods and the Service. It is made
                  if it is missing, and never deleted.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: namespace is immutable
                  rule: self == oldSelf
              namespaceSelector:
                description: NamespaceSelector limits the engine to the routes of
                  the namespaces with these labels. If none has them, nothing is served.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              nginxCompatibility:
                description: |-
                  NginxCompatibility has Traefik read ingress-nginx's annotations in place of its own.
                  When left out, it is on for a class that comes from ingress-nginx.
                type: boolean
              nginxFlags:
                additionalProperties:
                  type: string
                description: 'NginxFlags are further flags of ingress-nginx, without
                  their dashes, such as enable-ssl-passthrough: "true".'
                maxProperties: 128
                type: object
              placement:
                description: Placement says on which nodes the pods may run.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector lists labels that a node must have.
                    type: object
                  priorityClassName:
                    description: PriorityClassName names the pods' PriorityClass.
                    type: string
                  tolerations:
                    description: Tolerations let the pods run on tainted nodes.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              podTemplate:
                description: |-
                  PodTemplate is a strategic merge patch for the pod template, with metadata and spec. The engine's container is named controller. The
                  patch may not change its args, the service account or hostNetwork.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              publish:
                default: {}
                description: Publish says how clients reach the pods.
                properties:
                  addresses:
                    description: |-
                      Addresses are the load balancer's static addresses, in the platform's own terms.
                      With NodePort and HostNetwork they are what is announced in place of the nodes' addresses.
                    items:
                      maxLength: 253
                      pattern: ^[A-Za-z0-9:._-]+$
                      type: string
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  adoptService:
                    description: AdoptService takes over an existing Service of that
                      name, keeping its address and its source ranges.
                    type: boolean
                  allowedSourceRanges:
                    description: |-
                      AllowedSourceRanges are the networks that may use the load balancer.
                      When left out, whatever is in force stays. To open up, write 0.0.0.0/0.
                    items:
                      maxLength: 64
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network such as 198.51.100.0/24; one address
                          is 198.51.100.7/32
                        rule: isCIDR(self)
                    maxItems: 1024
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  annotations:
                    additionalProperties:
                      type: string
                    description: |-
                      Annotations are added to the Service, and removed from it when they are dropped here. One that another field stands for, such as any
                      platform's scope or allow-list, is refused.
                    maxProperties: 128
                    type: object
                  externalTrafficPolicy:
                    description: |-
                      ExternalTrafficPolicy is the Service's. When left out, an existing Service keeps its own,
                      and a new one gets Local (on IBM, Cluster).
                    enum:
                    - Local
                    - Cluster
                    type: string
                  healthCheck:
                    description: HealthCheck tunes the load balancer's checks.
                    properties:
                      healthyThreshold:
                        description: HealthyThreshold is how many checks in a row
                          bring a node in.
                        format: int32
                        minimum: 1
                        type: integer
                      intervalSeconds:
                        description: IntervalSeconds is the time between checks.
                        format: int32
                        minimum: 1
                        type: integer
                      timeoutSeconds:
                        description: TimeoutSeconds is how long a check may take.
                        format: int32
                        minimum: 1
                        type: integer
                      unhealthyThreshold:
                        description: UnhealthyThreshold is how many failures in a
                          row take a node out.
                        format: int32
                        minimum: 1
                        type: integer
                    type: object
                  ipFamilyPolicy:
                    description: IPFamilyPolicy is the Service's. When left out, an
                      existing Service keeps its own.
                    enum:
                    - SingleStack
                    - PreferDualStack
                    - RequireDualStack
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are added to the Service, and removed from
                      it when they are dropped here.
                    maxProperties: 64
                    type: object
                  loadBalancerClass:
                    description: LoadBalancerClass is the Service's. When left out,
                      an existing Service keeps its own.
                    maxLength: 317
                    type: string
                  nodePorts:
                    description: |-
                      NodePorts fixes the node ports. Those left out are chosen by Kubernetes, and then kept. A load balancer gets none where they would
                      lead around its allow-list.
                    properties:
                      http:
                        description: HTTP is the node port for plain HTTP.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      https:
                        description: HTTPS is the node port for HTTP over TLS.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    type: object
                  platform:
                    default: Generic
                    description: Platform is what provides load balancers. AWS is
                      the classic load balancer.
                    enum:
                    - Generic
                    - AWS
                    - AWSNLB
                    - AWSLoadBalancerController
                    - Azure
                    - GCP
                    - IBM
                    - Alibaba
                    - OpenStack
                    - MetalLB
                    - KubeVIP
                    - Cilium
                    type: string
                    x-kubernetes-validations:
                    - message: platform is immutable
                      rule: self == oldSelf
                  ports:
                    default: {}
                    description: Ports are where the engine listens and the Service
                      answers.
                    properties:
                      http:
                        default: 80
                        description: HTTP is the port for plain HTTP. 0 leaves it
                          out of the Service.
                        format: int32
                        maximum: 65535
                        minimum: 0
                        type: integer
                      https:
                        default: 443
                        description: HTTPS is the port for HTTP over TLS. 0 leaves
                          it out of the Service.
                        format: int32
                        maximum: 65535
                        minimum: 0
                        type: integer
                      metrics:
                        default: 10254
                        description: Metrics is the pods' port for probes and Prometheus
                          metrics. It is never in the Service.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    type: object
                  proxyProtocol:
                    description: ProxyProtocol switches the PROXY protocol on, at
                      the load balancer and at the engine.
                    properties:
                      trustedRanges:
                        description: TrustedRanges are the networks that the load
                          balancer connects from. Anyone in them can claim any client
                          address.
                        items:
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be a network such as 10.0.0.0/16
                            rule: isCIDR(self)
                        maxItems: 256
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - trustedRanges
                    type: object
                  recreate:
                    default: Never
                    description: Recreate says whether Portico may delete the Service
                      or the class to make a change that needs it. That causes an
                      outage.
                    enum:
                    - Never
                    - WhenNeeded
                    type: string
                  scope:
                    description: Scope says whether the load balancer faces the Internet.
                      It is required on platforms that have scopes, and refused on
                      others.
                    enum:
                    - External
                    - Internal
                    type: string
                  serviceName:
                    description: ServiceName names the Service; portico-NAME when
                      left out.
                    maxLength: 63
                    pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  tlsAtLoadBalancer:
                    description: TLSAtLoadBalancer says that the load balancer ends
                      TLS, so the HTTPS port leads to the engine's HTTP.
                    type: boolean
                  type:
                    default: LoadBalancer
                    description: Type is how clients reach the pods. Private is reached
                      only from inside the cluster.
                    enum:
                    - LoadBalancer
                    - NodePort
                    - HostNetwork
                    - Private
                    type: string
                    x-kubernetes-validations:
                    - message: type is immutable
                      rule: self == oldSelf
                type: object
                x-kubernetes-validations:
                - message: serviceName is immutable
                  rule: has(self.serviceName) == has(oldSelf.serviceName) && (!has(self.serviceName)
                    || self.serviceName == oldSelf.serviceName)
                - message: 'this platform has scopes: set scope to External or Internal'
                  rule: has(self.scope) || !has(self.platform) || self.type != 'LoadBalancer'
                    || self.platform in ['Generic', 'MetalLB', 'KubeVIP', 'Cilium']
              replicas:
                default: 2
                description: Replicas is the number of pods. With autoscaling it has
                  no effect.
                format: int32
                minimum: 0
                type: integer
              resources:
                description: Resources replaces the default requests of 100m CPU and
                  128Mi memory.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              serveWithoutClass:
                description: |-
                  ServeWithoutClass also serves stored Ingresses that name no class. Traefik needs nginxCompatibility for it. Only one controller may
                  set it.
                type: boolean
              tcp:
                description: TCP lists further ports, each passed on to one Service.
                items:
                  description: StreamPort passes one TCP or UDP port on to a Service.
                  properties:
                    port:
                      description: Port is where clients connect.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    sendProxyProtocol:
                      description: SendProxyProtocol tells the Service each client's
                        address, by version 1 of the PROXY protocol.
                      type: boolean
                    service:
                      description: Service receives the traffic.
                      properties:
                        name:
                          description: Name of the Service.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: Namespace of the Service.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: Port of the Service, by number.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                      required:
                      - name
                      - namespace
                      - port
                      type: object
                  required:
                  - port
                  - service
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - port
                x-kubernetes-list-type: map
              tls:
                description: TLS holds the oldest version of TLS, and HSTS.
                properties:
                  hsts:
                    description: HSTS tells browsers to use only HTTPS for a host.
                      When left out, ingress-nginx sends it for a year, and Traefik
                      does not send it.
                    properties:
                      includeSubdomains:
                        description: IncludeSubdomains extends it to every name below
                          the host.
                        type: boolean
                      maxAge:
                        description: MaxAge is how long a browser remembers, such
                          as 8760h for a year. 0s makes it forget.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be 0s or a duration of at least 1s, such as
                            8760h
                          rule: duration(self) == duration('0s') || duration(self)
                            >= duration('1s')
                      preload:
                        description: Preload allows browsers to ship the host in their
                          built-in HSTS lists.
                        type: boolean
                    required:
                    - maxAge
                    type: object
                  minVersion:
                    description: |-
                      MinVersion is the oldest version of TLS that a client may use. Both engines default to 1.2. Below 1.2, ingress-nginx also needs
                      ssl-ciphers in config.
                    enum:
                    - "1.0"
                    - "1.1"
                    - "1.2"
                    - "1.3"
                    type: string
                type: object
              trustedProxies:
                description: TrustedProxies are the networks whose X-Forwarded-* headers
                  count. Anyone in them can claim any client address, and HTTPS.
                items:
                  maxLength: 64
                  type: string
                  x-kubernetes-validations:
                  - message: must be a network such as 10.0.0.0/16
                    rule: isCIDR(self)
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              udp:
                description: UDP lists further ports, each passed on to one Service.
                items:
                  description: StreamPort passes one TCP or UDP port on to a Service.
                  properties:
                    port:
                      description: Port is where clients connect.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    sendProxyProtocol:
                      description: SendProxyProtocol tells the Service each client's
                        address, by version 1 of the PROXY protocol.
                      type: boolean
                    service:
                      description: Service receives the traffic.
                      properties:
                        name:
                          description: Name of the Service.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        namespace:
                          description: Namespace of the Service.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: Port of the Service, by number.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                      required:
                      - name
                      - namespace
                      - port
                      type: object
                  required:
                  - port
                  - service
                  type: object
                  x-kubernetes-validations:
                  - message: sendProxyProtocol is for TCP only
                    rule: '!has(self.sendProxyProtocol) || !self.sendProxyProtocol'
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - port
                x-kubernetes-list-type: map
              watchNamespace:
                description: WatchNamespace limits the engine to the routes of one
                  namespace.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              workload:
                default: Deployment
                description: Workload is Deployment, which runs a number of pods,
                  or DaemonSet, which runs one on each node that placement allows.
                enum:
                - Deployment
                - DaemonSet
                type: string
            type: object
            x-kubernetes-validations:
            - message: nginxFlags need engine IngressNGINX; Traefik takes its options
                from config
              rule: '!has(self.nginxFlags) || self.engine == ''IngressNGINX'''
            - message: gatewayAPI needs engine Traefik
              rule: '!has(self.gatewayAPI) || !self.gatewayAPI || self.engine == ''Traefik'''
            - message: set namespaceSelector or watchNamespace, not both
              rule: '!has(self.namespaceSelector) || !has(self.watchNamespace)'
            - message: 'a DaemonSet runs one pod on each node: remove autoscaling'
              rule: '!has(self.workload) || self.workload != ''DaemonSet'' || !has(self.autoscaling)'
            - message: 'a DaemonSet runs one pod on each node: remove replicas, and
                choose the nodes with placement'
              rule: '!has(self.workload) || self.workload != ''DaemonSet'' || self.replicas
                == 2'
          status:
            description: IngressControllerStatus is what is in force, which may differ
              from the spec.
            properties:
              addresses:
                description: Addresses are the IP addresses or host names at which
                  clients reach the engine.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              allowedSourceRanges:
                description: |-
                  AllowedSourceRanges are the ranges in force. They are remembered while the Service is gone,
                  and left out where the platform is known not to enforce them.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              availableReplicas:
                description: AvailableReplicas is how many pods serve.
                format: int32
                type: integer
              conditions:
                description: |-
                  Conditions holds Ready, Available, Progressing, Degraded, RecreateRequired and,
                  where they apply, LoadBalancerReady, ScopeEnforced, SourceRangesEnforced and EngineRetired.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastService:
                description: LastService is the Service as last seen, without its
                  status. A new one starts from it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              lastSpec:
                description: LastSpec is the last spec that was in force, as JSON.
                  While a newer one is refused, deleted objects are made again from
                  it.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              scope:
                description: Scope is the load balancer's scope in force. It is left
                  out while that is unknown.
                enum:
                - External
                - Internal
                type: string
              serving:
                description: Serving is what the pods were last told to serve.
                properties:
                  className:
                    description: ClassName names the IngressClass.
                    type: string
                  engine:
                    description: Engine is the proxy.
                    enum:
                    - Traefik
                    - IngressNGINX
                    type: string
                  namespaceSelector:
                    description: NamespaceSelector is spec.namespaceSelector as text.
                    type: string
                  namespaces:
                    description: Namespaces are those that namespaceSelector matches.
                      An empty list means none, and is not the same as no list.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  nginxAnnotations:
                    description: NginxAnnotations says that ingress-nginx's annotations
                      are read, by itself or by Traefik.
                    type: boolean
                  watchNamespace:
                    description: WatchNamespace is the only namespace that is served,
                      if there is such a limit.
                    type: string
                  withoutClass:
                    description: WithoutClass says that Ingresses which name no class
                      are served too.
                    type: boolean
                required:
                - className
                - engine
                type: object
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'the name becomes part of a Service''s: use at most 55 lower-case
            letters, digits and hyphens'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,53}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
