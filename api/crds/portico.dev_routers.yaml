---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: routers.portico.dev
spec:
  group: portico.dev
  names:
    categories:
    - portico
    kind: Router
    listKind: RouterList
    plural: routers
    singular: router
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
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
        description: Router says how to reach a firewall, and what to keep in its
          HAProxy and BGP configuration. DNSTargets refer to it by name.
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
            description: RouterSpec names exactly one kind of firewall.
            properties:
              adopt:
                description: Adopt names the frontends, backends and neighbours of
                  others that this Router may take over, in place.
                properties:
                  kpc:
                    description: KPC is one installation of kubernetes-pfsense-controller.
                      Exactly what its store lists is taken over, once it has stopped.
                    properties:
                      deploymentNamespace:
                        description: DeploymentNamespace is where kubernetes-pfsense-controller's
                          pod runs, if that differs from namespace.
                        maxLength: 63
                        type: string
                      name:
                        default: kubernetes-pfsense-controller
                        description: Name is kubernetes-pfsense-controller's CONTROLLER_NAME.
                          Its store is the ConfigMap NAME-store.
                        maxLength: 247
                        type: string
                      namespace:
                        default: kube-system
                        description: Namespace is kubernetes-pfsense-controller's
                          CONTROLLER_NAMESPACE.
                        maxLength: 63
                        type: string
                    type: object
                  owners:
                    description: Owners are earlier Portico owners. Removing one of
                      their items that nothing asks for always needs approval.
                    items:
                      description: Owner identifies one installation in ownership
                        marks.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  unmarked:
                    description: |-
                      Unmarked is Never when left out, or IfIdentical to adopt an item that has no owner and already has the values that Portico would
                      write.
                    enum:
                    - Never
                    - IfIdentical
                    type: string
                type: object
              bgp:
                description: BGP keeps a neighbour for each node in pfSense's frr
                  package.
                properties:
                  ipFamilies:
                    description: |-
                      IPFamilies gives a node one neighbour for its first InternalIP of each of these families.
                      When left out it gets one, for its first InternalIP of either.
                    items:
                      enum:
                      - IPv4
                      - IPv6
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  nodeFieldSelector:
                    description: NodeFieldSelector tests metadata.name and spec.unschedulable,
                      as in "metadata.name!=edge".
                    maxLength: 1024
                    pattern: ^(metadata\.name|spec\.unschedulable)(=|==|!=)[^,=]*(,(metadata\.name|spec\.unschedulable)(=|==|!=)[^,=]*)*$
                    type: string
                  nodeSelector:
                    description: NodeSelector tests a node's labels. All nodes when
                      left out.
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
                  passwordSecretRef:
                    description: |-
                      PasswordSecretRef names the Secret whose key "password" holds the sessions' TCP MD5 password. With it, template.password_type
                      defaults to both-bidir.
                    properties:
                      keys:
                        additionalProperties:
                          type: string
                        description: Keys maps a key that Portico looks for to the
                          key that this Secret uses for it.
                        maxProperties: 8
                        type: object
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  peerGroup:
                    description: PeerGroup is a peer group that exists on the firewall.
                    maxLength: 63
                    pattern: ^[A-Za-z0-9._-]+$
                    type: string
                  template:
                    additionalProperties:
                      type: string
                    description: |-
                      Template holds further fields of each neighbour, spelled as in config.xml, such as asnum or routemap_in. A flag is "on".
                      sendcommunity defaults to disabled.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: put the password in a Secret, and name it in passwordSecretRef
                      rule: '!(''password'' in self)'
                    - message: Portico sets peer and descr, and peergroup from peerGroup
                      rule: '!(''peer'' in self || ''descr'' in self || ''peergroup''
                        in self)'
                type: object
                x-kubernetes-validations:
                - message: set peerGroup or template.asnum, since a neighbour needs
                    an AS number
                  rule: has(self.peerGroup) || (has(self.template) && 'asnum' in self.template)
              burstLimit:
                anyOf:
                - type: integer
                - type: string
                description: |-
                  BurstLimit is how many items may be removed within ten minutes, as a count or a percentage of the Router's items. 25% when left out.
                  If there are more, the rest are held for `portico approve`. Five or fewer are never held by it, nor are those of one application,
                  which is the objects that share a namespace and a name.
                pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count from 0 to 1000000000, or a percentage such
                    as 25%
                  rule: type(self) == string || (self >= 0 && self <= 1000000000)
              deleteAfter:
                description: DeleteAfter is how long an item, which is a frontend,
                  backend or neighbour, stays after its object has gone. 30s when
                  left out.
                type: string
                x-kubernetes-validations:
                - message: must be a duration that is not negative, such as 30s
                  rule: duration(self) >= duration('0s')
              deletionLimit:
                description: |-
                  DeletionLimit is how many items may be removed at once when Portico did not see their objects go, as after a restart. If there are
                  more, all are held for `portico approve`. When left out: 5 or half of the Router's items, whichever is less.
                format: int32
                maximum: 1000000000
                minimum: 0
                type: integer
              deletionPolicy:
                description: |-
                  DeletionPolicy is Retain, which leaves the frontends, backends and neighbours when this object is deleted, or Delete, which removes
                  them. Retain when left out.
                enum:
                - Retain
                - Delete
                type: string
              dryRun:
                description: DryRun plans and reports haproxy and bgp, and writes
                  neither. It does not affect DNSTargets.
                type: boolean
              haproxy:
                description: HAProxy keeps frontends and backends in pfSense's haproxy
                  package.
                properties:
                  declared:
                    description: Declared, when present, reads frontends and backends
                      from the ConfigMaps labelled pfsense.org/type=declarative.
                    type: object
                  ingresses:
                    description: Ingresses, when present, mirrors the rules of Ingresses
                      as shared frontends.
                    properties:
                      allowedBackends:
                        description: AllowedBackends are those, besides backend, that
                          the annotation may name outside trustedNamespaces.
                        items:
                          description: HAProxyName is the name of a frontend or backend.
                          maxLength: 253
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        maxItems: 256
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      allowedFrontends:
                        description: AllowedFrontends are those, besides frontends,
                          that the annotation may name outside trustedNamespaces.
                        items:
                          description: HAProxyName is the name of a frontend or backend.
                          maxLength: 253
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      backend:
                        description: Backend takes the requests of an Ingress that
                          has no annotation haproxy-ingress-proxy.pfsense.org/backend.
                        maxLength: 253
                        pattern: ^[A-Za-z0-9._-]+$
                        type: string
                      frontends:
                        description: |-
                          Frontends are the primary frontends of an Ingress that has no annotation haproxy-ingress-proxy.pfsense.org/frontend. With neither,
                          the Ingress is not mirrored.
                        items:
                          description: HAProxyName is the name of a frontend or backend.
                          maxLength: 253
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: set
                      select:
                        description: Select narrows the Ingresses and hosts that are
                          mirrored. An Ingress must match every field that is set.
                        properties:
                          fieldSelector:
                            description: FieldSelector tests metadata.name and metadata.namespace,
                              as in "metadata.namespace!=test".
                            maxLength: 1024
                            pattern: ^metadata\.(name|namespace)(=|==|!=)[^,=]*(,metadata\.(name|namespace)(=|==|!=)[^,=]*)*$
                            type: string
                          hostRegex:
                            description: HostRegex admits only the rules in whose
                              host this RE2 expression finds a match.
                            maxLength: 4096
                            type: string
                          ingressClasses:
                            description: IngressClasses admits only Ingresses of these
                              classes.
                            items:
                              type: string
                            minItems: 1
                            type: array
                            x-kubernetes-list-type: set
                          labelSelector:
                            description: LabelSelector tests an Ingress's labels.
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
                          namespaceSelector:
                            description: NamespaceSelector tests the labels of an
                              Ingress's namespace.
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
                          optIn:
                            description: 'OptIn admits only Ingresses annotated haproxy-ingress-proxy.pfsense.org/enabled:
                              "true".'
                            type: boolean
                        type: object
                    type: object
                  trustedNamespaces:
                    description: |-
                      TrustedNamespaces may write raw HAProxy settings, which amounts to root on the firewall. Only they may declare
                      frontends and backends, use the template annotation, name any frontend or backend, and have rules without a host.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-validations:
                - message: set declared, ingresses or both
                  rule: has(self.declared) || has(self.ingresses)
                - message: declared needs trustedNamespaces, the only ones whose ConfigMaps
                    are read
                  rule: '!has(self.declared) || has(self.trustedNamespaces)'
              opnsense:
                description: |-
                  OPNsense reaches OPNsense over its API. Its Secret has the keys apiKey,
                  apiSecret and, for a private CA, ca.crt.
                properties:
                  secretRef:
                    description: SecretRef names the Secret with the credentials.
                    properties:
                      keys:
                        additionalProperties:
                          type: string
                        description: Keys maps a key that Portico looks for to the
                          key that this Secret uses for it.
                        maxProperties: 8
                        type: object
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    default: 60s
                    description: Timeout is how long one call to the firewall may
                      take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  tls:
                    description: TLS changes how the firewall's certificate is checked.
                      When left out, the Secret's ca.crt or the system's CAs are used.
                    properties:
                      fingerprint:
                        description: |-
                          Fingerprint is the SHA-256 of the one certificate to accept, in hex, with or without colons. The status shows that of a certificate
                          that was rejected.
                        pattern: ^((sha|SHA)256:)?([0-9A-Fa-f]{2}:?){31}[0-9A-Fa-f]{2}$
                        type: string
                      insecureSkipVerify:
                        description: InsecureSkipVerify accepts any certificate, so
                          anyone on the path can read the password.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: set fingerprint or insecureSkipVerify, not both
                      rule: '!(has(self.fingerprint) && has(self.insecureSkipVerify)
                        && self.insecureSkipVerify)'
                  url:
                    description: URL of the web interface, such as https://fw.home.example.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no credentials or
                        query, such as https://fw.home.example
                      rule: self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$')
                  urlPathSecretRef:
                    description: URLPathSecretRef names a Secret whose key "urlPath"
                      is added to the end of url, for a path that holds a token.
                    properties:
                      keys:
                        additionalProperties:
                          type: string
                        description: Keys maps a key that Portico looks for to the
                          key that this Secret uses for it.
                        maxProperties: 8
                        type: object
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                - url
                type: object
              owner:
                description: Owner marks the frontends, backends and neighbours that
                  this cluster made. Give each cluster its own.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                type: string
              pfsense:
                description: |-
                  PfSense reaches pfSense CE over XML-RPC. Its Secret has the keys password,
                  username (admin when absent) and, for a private CA, ca.crt.
                properties:
                  secretRef:
                    description: SecretRef names the Secret with the credentials.
                    properties:
                      keys:
                        additionalProperties:
                          type: string
                        description: Keys maps a key that Portico looks for to the
                          key that this Secret uses for it.
                        maxProperties: 8
                        type: object
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  timeout:
                    default: 60s
                    description: Timeout is how long one call to the firewall may
                      take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  tls:
                    description: TLS changes how the firewall's certificate is checked.
                      When left out, the Secret's ca.crt or the system's CAs are used.
                    properties:
                      fingerprint:
                        description: |-
                          Fingerprint is the SHA-256 of the one certificate to accept, in hex, with or without colons. The status shows that of a certificate
                          that was rejected.
                        pattern: ^((sha|SHA)256:)?([0-9A-Fa-f]{2}:?){31}[0-9A-Fa-f]{2}$
                        type: string
                      insecureSkipVerify:
                        description: InsecureSkipVerify accepts any certificate, so
                          anyone on the path can read the password.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: set fingerprint or insecureSkipVerify, not both
                      rule: '!(has(self.fingerprint) && has(self.insecureSkipVerify)
                        && self.insecureSkipVerify)'
                  url:
                    description: URL of the web interface, such as https://fw.home.example.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no credentials or
                        query, such as https://fw.home.example
                      rule: self.matches('^https?://[^/?#@ ]+(/[^?# ]*)?$')
                  urlPathSecretRef:
                    description: URLPathSecretRef names a Secret whose key "urlPath"
                      is added to the end of url, for a path that holds a token.
                    properties:
                      keys:
                        additionalProperties:
                          type: string
                        description: Keys maps a key that Portico looks for to the
                          key that this Secret uses for it.
                        maxProperties: 8
                        type: object
                      name:
                        description: Name of the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                - url
                type: object
            type: object
            x-kubernetes-validations:
            - message: set exactly one of pfsense and opnsense
              rule: has(self.pfsense) != has(self.opnsense)
            - message: haproxy and bgp work on pfsense only
              rule: '!(has(self.haproxy) || has(self.bgp)) || has(self.pfsense)'
            - message: haproxy and bgp need an owner, which marks what this cluster
                made
              rule: '!(has(self.haproxy) || has(self.bgp)) || has(self.owner)'
            - message: owner is immutable once set; make a new Router
              rule: '!has(oldSelf.owner) || (has(self.owner) && self.owner == oldSelf.owner)'
          status:
            description: RouterStatus is the result of the last login and, with haproxy
              or bgp, of the last pass.
            properties:
              conditions:
                description: Conditions holds Ready. With haproxy or bgp it also holds
                  HAProxyReady or BGPReady, SourcesReadable and DeletionsHeld.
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
              frontends:
                description: Frontends are the primary frontends that Ingresses are
                  mirrored on, as last read from the firewall.
                items:
                  description: PrimaryFrontend is a frontend that listens, and that
                    shared frontends add their rules to.
                  properties:
                    addresses:
                      description: Addresses are the IP addresses that it listens
                        on. Listening on any address, or on loopback, adds none.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    binds:
                      description: Binds are all that it listens on, each as address:port.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name of the frontend.
                      type: string
                    type:
                      description: Type is http, which routes by host and path, or
                        https, which passes TLS through and routes by SNI.
                      type: string
                  required:
                  - name
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              heldRemovals:
                description: HeldRemovals is the set that waits for `portico approve`.
                properties:
                  burstLimit:
                    anyOf:
                    - type: integer
                    - type: string
                    description: BurstLimit is the spec's value during the hold. If
                      the spec's value changes, the set is judged again.
                    x-kubernetes-int-or-string: true
                  count:
                    description: Count is the size of the set.
                    format: int32
                    type: integer
                  deletionLimit:
                    description: DeletionLimit is the spec's value during the hold.
                      If the spec's value changes, the set is judged again.
                    format: int32
                    type: integer
                  id:
                    description: ID identifies exactly this set, on this occasion.
                      The annotation portico.dev/approve-removals approves the set
                      by it.
                    type: string
                  names:
                    description: Names lists the first 1000 names of the set.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  since:
                    description: Since is when the hold began.
                    format: date-time
                    type: string
                required:
                - count
                - id
                - names
                - since
                type: object
              items:
                description: Items is how many frontends, backends and neighbours
                  on the firewall are this Router's.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pendingChanges:
                description: PendingChanges is how many items wait to be written,
                  or would be without dryRun.
                format: int32
                type: integer
              problemCount:
                description: ProblemCount is how many problems there are, listed or
                  not.
                format: int32
                type: integer
              problems:
                description: Problems lists at most 50 problems. `portico plan` shows
                  more.
                items:
                  description: Problem says why a name is not published as its object
                    asks.
                  properties:
                    message:
                      description: Message gives the cause and the fix.
                      type: string
                    name:
                      description: Name is the host name or, for a Router, the item
                        that the problem is about.
                      type: string
                    object:
                      description: Object is the claiming object, as Kind/namespace/name.
                      type: string
                    reason:
                      description: Reason is a stable code.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              recentRemovals:
                description: RecentRemovals are those that count towards burstLimit
                  after a restart.
                properties:
                  count:
                    description: Count is how many there were.
                    format: int32
                    type: integer
                  last:
                    description: Last is when the last of them was found to be due.
                    format: date-time
                    type: string
                required:
                - count
                - last
                type: object
              version:
                description: Version is the firmware version that the firewall reports.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is part of every ownership mark and may have at most 63
            characters
          rule: '!has(self.spec.owner) || size(self.metadata.name) <= 63'
    served: true
    storage: true
    subresources:
      status: {}
