---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: exposurepolicies.portico.dev
spec:
  group: portico.dev
  names:
    categories:
    - portico
    kind: ExposurePolicy
    listKind: ExposurePolicyList
    plural: exposurepolicies
    singular: exposurepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Compliant")].status
      name: Compliant
      type: string
    - jsonPath: .status.violationCount
      name: Violations
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ExposurePolicy says who may expose what. The API server enforces
          it, so it holds while Portico is down.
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
            description: ExposurePolicySpec has one section for each rule. A section
              that is left out is not enforced.
            properties:
              action:
                default: Deny
                description: 'Action is Deny, or Warn, which refuses nothing: the
                  caller gets a warning, and the API server''s audit log an annotation.'
                enum:
                - Deny
                - Warn
                type: string
              anyHostNamespaces:
                description: AnyHostNamespaces are not limited by hosts. List those
                  that hold a shared Gateway, a wildcard or a default backend.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              externalIPs:
                description: ExternalIPs limits spec.externalIPs of Services. {} permits
                  none.
                properties:
                  allow:
                    description: Allow lists the permitted networks. With none, no
                      address is permitted.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  deny:
                    description: Deny takes networks out of Allow.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              hosts:
                description: Hosts reserves domains. A name in a listed domain may
                  be used only by the namespaces of its longest match.
                items:
                  description: HostRule gives domains to namespaces.
                  properties:
                    domains:
                      description: Domains are these names and those below them.
                      items:
                        maxLength: 254
                        pattern: ^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$
                        type: string
                      maxItems: 256
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    namespaceSelector:
                      description: NamespaceSelector picks the namespaces that may
                        use them. {} picks all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                  required:
                  - domains
                  - namespaceSelector
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: may list at most 1024 domains in all; put the rest in another
                    policy
                  rule: self.map(entry, size(entry.domains)).sum() <= 1024
              limitSecretReferences:
                description: LimitSecretReferences lets a Pod use only the Secrets
                  that its ServiceAccount lists.
                properties:
                  namespaceSelector:
                    description: NamespaceSelector picks the namespaces; all when
                      empty or left out. kube-system is never picked.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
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
                type: object
              loadBalancerIPs:
                description: |-
                  LoadBalancerIPs limits the addresses that a Service asks for, in spec.loadBalancerIP
                  or in its load balancer's annotation.
                properties:
                  allow:
                    description: Allow lists the permitted networks. With none, no
                      address is permitted.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  deny:
                    description: Deny takes networks out of Allow.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              loadBalancerStatus:
                description: LoadBalancerStatus limits the addresses and host names
                  that are written to the status of Services.
                properties:
                  allow:
                    description: Allow lists the permitted networks. With none, no
                      address is permitted.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  allowDomains:
                    description: AllowDomains permits these host names and those below
                      them, such as elb.amazonaws.com. With none, no host name is
                      permitted.
                    items:
                      maxLength: 254
                      pattern: ^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  deny:
                    description: Deny takes networks out of Allow.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              protectedNamespaces:
                description: ProtectedNamespaces cannot be deleted, even by an administrator.
                  The objects in them can.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              restrictedEndpoints:
                description: RestrictedEndpoints keeps hand-written Endpoints and
                  EndpointSlices out of networks.
                properties:
                  networks:
                    description: |-
                      Networks are usually the cluster's pod and Service networks. 169.254.0.0/16 is always added. A host name in an FQDN slice could lead
                      anywhere, and is refused. The list is bounded so that the API server can check 1000 endpoints within CEL's cost limit.
                    items:
                      description: PolicyNetwork is a network in CIDR notation.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a network with no host bits set, such as
                          192.0.2.0/24; write one address as 192.0.2.1/32
                        rule: isCIDR(self) && cidr(self) in [cidr(self).masked()]
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - networks
                type: object
              serviceTypes:
                description: |-
                  ServiceTypes reserves types of Service. A listed type may be used only by the namespaces of the entries that list it. A type that no
                  entry lists is open to all. A load balancer has node ports too, so list both.
                items:
                  description: ServiceTypeRule gives types of Service to namespaces.
                  properties:
                    namespaceSelector:
                      description: NamespaceSelector picks the namespaces that may
                        use them. {} picks all.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                    types:
                      description: Types are the values of a Service's spec.type.
                      items:
                        enum:
                        - LoadBalancer
                        - NodePort
                        - ExternalName
                        type: string
                      maxItems: 3
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - namespaceSelector
                  - types
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: ExposurePolicyStatus says whether the policy is in force,
              and which stored objects break it.
            properties:
              conditions:
                description: Conditions holds Ready and Compliant.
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
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              violationCount:
                description: |-
                  ViolationCount is how many violations were found, listed or not. It is left out
                  while none was found and something could not be checked.
                format: int32
                type: integer
              violations:
                description: Violations lists at most 50 violations, shared evenly
                  among the namespaces. `portico plan` shows all.
                items:
                  description: Violation is one stored object that breaks one section
                    of a policy.
                  properties:
                    message:
                      description: Message gives the values and the fix.
                      type: string
                    object:
                      description: Object is written as Kind/namespace/name.
                      type: string
                    section:
                      description: Section is the field of the spec that the object
                        breaks.
                      type: string
                  required:
                  - message
                  - object
                  - section
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
