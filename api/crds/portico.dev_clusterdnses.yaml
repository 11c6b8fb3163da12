---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterdnses.portico.dev
spec:
  group: portico.dev
  names:
    categories:
    - portico
    kind: ClusterDNS
    listKind: ClusterDNSList
    plural: clusterdnses
    singular: clusterdns
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: string
    - jsonPath: .status.servingReplicas
      name: Serving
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
        description: |-
          ClusterDNS changes the configuration of the cluster's CoreDNS. A change is checked, tried on a pod that
          gets no traffic, and taken back unless every replica serves it.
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
            description: ClusterDNSSpec is what CoreDNS is to serve, and how it gets
              there.
            properties:
              acceptWarnings:
                description: |-
                  AcceptWarnings lists the codes of the static checks' warnings that do not stop a roll-out. The Ready condition gives the code. An
                  error cannot be accepted. A warning that the file in force already has stops nothing.
                items:
                  maxLength: 63
                  minLength: 1
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              configMap:
                default: {}
                description: ConfigMap holds the main Corefile, in every mode. CoreDNS
                  is the Deployment or DaemonSet that mounts it. Immutable.
                properties:
                  name:
                    default: coredns
                    description: Name is coredns on most platforms, and rke2-coredns-rke2-coredns
                      on RKE2.
                    maxLength: 200
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    default: kube-system
                    description: Namespace is also that of CoreDNS's pods.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: configMap is immutable; create another ClusterDNS
                  rule: self == oldSelf
              corefile:
                description: Corefile replaces the whole file. It is kept byte for
                  byte; the zones and Portico's revision block follow it.
                maxLength: 131072
                minLength: 1
                type: string
              deletionPolicy:
                default: Retain
                description: |-
                  DeletionPolicy says what deleting this object does: Retain leaves the file as it is,
                  and Restore rolls the earlier one out again, with the same care.
                enum:
                - Retain
                - Restore
                type: string
              mode:
                default: Auto
                description: |-
                  Mode says where the zones go: Corefile is the main file, and Custom is the key portico.server of the coredns-custom ConfigMap, for
                  k3s and AKS. Auto picks Custom where CoreDNS imports that key and corefile is left out.
                enum:
                - Auto
                - Corefile
                - Custom
                type: string
              rollout:
                default: Canary
                description: |-
                  Rollout is Canary, which first tries a change on a pod outside the DNS Service,
                  or Direct, which writes it after the static checks alone.
                enum:
                - Canary
                - Direct
                type: string
              timeout:
                default: 5m
                description: |-
                  Timeout is how long a running canary may take to answer, and then how long the replicas may take to serve a change. By default a
                  kubelet takes up to 90 seconds to update a mounted ConfigMap, and CoreDNS's reload plugin up to 45 more.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be between 1s and 1h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('1h')
              zones:
                description: Zones are added to the file. Without corefile, the rest
                  of the platform's file stays as it is.
                items:
                  description: ClusterDNSZone is a domain that CoreDNS answers from
                    fixed hosts, from other servers, or from both.
                  properties:
                    forward:
                      description: |-
                        Forward lists the servers that answer for the domain, each an IP address with an optional port:
                        192.0.2.53, 192.0.2.53:5353 or [2001:db8::53]:5353.
                      items:
                        maxLength: 53
                        pattern: ^([0-9]{1,3}(\.[0-9]{1,3}){3}(:[0-9]{1,5})?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*|\[[0-9a-fA-F:.]+\]:[0-9]{1,5})$
                        type: string
                      maxItems: 15
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    hosts:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: |-
                        Hosts maps full host names in the domain to their IP addresses. The domain's other names go to forward, or else where the main file
                        forwards them.
                      maxProperties: 1024
                      minProperties: 1
                      type: object
                    name:
                      description: Name is the domain, in lower case, such as corp.example.
                      maxLength: 253
                      pattern: ^([a-z0-9_]([-a-z0-9_]{0,61}[a-z0-9_])?\.)*[a-z0-9_]([-a-z0-9_]{0,61}[a-z0-9_])?\.?$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set forward, hosts or both
                    rule: has(self.forward) || has(self.hosts)
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - message: set corefile, zones or both
              rule: has(self.corefile) || has(self.zones)
            - message: mode Custom only adds zones; leave out corefile, or use mode
                Corefile
              rule: '!has(self.corefile) || self.mode != ''Custom'''
          status:
            description: ClusterDNSStatus says what CoreDNS serves.
            properties:
              conditions:
                description: Conditions holds Ready, Progressing and Degraded.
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
              mode:
                description: 'Mode is the one in force: Corefile or Custom.'
                enum:
                - Auto
                - Corefile
                - Custom
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              replicas:
                description: Replicas is how many CoreDNS pods there are.
                format: int32
                type: integer
              revision:
                description: Revision identifies the text that is in the ConfigMap.
                  It is left out while that text is not Portico's.
                type: string
              servingReplicas:
                description: ServingReplicas is how many of them answered with that
                  revision.
                format: int32
                type: integer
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
