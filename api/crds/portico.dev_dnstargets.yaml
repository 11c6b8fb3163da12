---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: dnstargets.portico.dev
spec:
  group: portico.dev
  names:
    categories:
    - portico
    kind: DNSTarget
    listKind: DNSTargetList
    plural: dnstargets
    singular: dnstarget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.backend
      name: Backend
      type: string
    - jsonPath: .status.names
      name: Names
      type: integer
    - jsonPath: .status.problemCount
      name: Problems
      type: integer
    - jsonPath: .status.heldRemovals.count
      name: Held
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: DNSTarget publishes the host names that objects claim to one
          DNS backend.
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
            description: DNSTargetSpec says which names go to which backend.
            properties:
              adguard:
                description: AdGuard publishes AdGuard Home's DNS rewrites.
                properties:
                  secretRef:
                    description: SecretRef names the Secret with the keys username,
                      password and, for a private CA, ca.crt. Leave it out if there
                      are no users.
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
                    description: Timeout is how long one call may take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  tls:
                    description: TLS changes how the server's certificate is checked.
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
                    description: URL of the web interface, such as https://192.0.2.2.
                      Portico's ledger of its records is for this URL alone.
                    maxLength: 2048
                    pattern: ^https?://[^/?#@ ]+(/[^?# ]*)?$
                    type: string
                required:
                - url
                type: object
              adopt:
                description: Adopt names the records of others that this target may
                  take over, in place, when an object claims them.
                properties:
                  externalDNS:
                    description: ExternalDNS is one external-dns installation. Its
                      names that nothing claims stay as they are.
                    properties:
                      owner:
                        description: Owner is external-dns's --txt-owner-id. Records
                          with other ids are left alone.
                        maxLength: 253
                        minLength: 1
                        type: string
                      prefix:
                        description: Prefix is external-dns's --txt-prefix, with %{record_type}
                          if it has that.
                        maxLength: 253
                        type: string
                      secretRef:
                        description: SecretRef names the Secret whose key "key" holds
                          external-dns's --txt-encrypt-aes-key, as 32 characters or
                          in base64.
                        properties:
                          keys:
                            additionalProperties:
                              type: string
                            description: Keys maps a key that Portico looks for to
                              the key that this Secret uses for it.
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
                      suffix:
                        description: Suffix is external-dns's --txt-suffix, with %{record_type}
                          if it has that.
                        maxLength: 253
                        type: string
                      wildcardReplacement:
                        description: WildcardReplacement is external-dns's --txt-wildcard-replacement.
                        maxLength: 63
                        type: string
                    required:
                    - owner
                    type: object
                    x-kubernetes-validations:
                    - message: set prefix or suffix, not both
                      rule: '!(has(self.prefix) && size(self.prefix) > 0 && has(self.suffix)
                        && size(self.suffix) > 0)'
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
                      their names that nothing claims always needs approval.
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
                    default: Never
                    description: Unmarked is Never, or IfIdentical to adopt a record
                      that has no owner and already has the values that Portico would
                      write.
                    enum:
                    - Never
                    - IfIdentical
                    type: string
                type: object
              allowedTargets:
                description: |-
                  AllowedTargets says where names may point: networks, addresses, host names, or *.domain for the names below a domain. Anywhere when
                  left out. An alias of a name in domains is judged by that name's addresses.
                items:
                  maxLength: 254
                  type: string
                  x-kubernetes-validations:
                  - message: must be a network such as 192.0.2.0/24, an address, a
                      host name or *.domain
                    rule: isCIDR(self) || isIP(self) || self.matches('^([*][.])?([A-Za-z0-9_-]+[.])*[A-Za-z][A-Za-z0-9-]*[.]?$')
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              azure:
                description: Azure publishes to Azure DNS or Azure Private DNS.
                properties:
                  clientID:
                    description: ClientID picks one of several managed identities.
                      It is not used with secretRef.
                    pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                    type: string
                  cloud:
                    default: Public
                    description: Cloud is Public, China or USGovernment.
                    enum:
                    - Public
                    - China
                    - USGovernment
                    type: string
                  endpoint:
                    description: Endpoint is the URL of Resource Manager and of the
                      login, in place of Azure's own. It needs secretRef.
                    maxLength: 2048
                    pattern: ^(https?://[^/?#@ ]+/?)?$
                    type: string
                  private:
                    description: Private picks the group's Private DNS zones, in place
                      of its public ones. A name that is in both takes two DNSTargets.
                    type: boolean
                  resourceGroup:
                    description: ResourceGroup is the resource group that holds the
                      zones.
                    pattern: ^[\p{L}\p{N}_().-]{0,89}[\p{L}\p{N}_()-]$
                    type: string
                  secretRef:
                    description: SecretRef names the Secret with a service principal's
                      tenantID, clientID and clientSecret. When left out, the pod's
                      own identity is used.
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
                  subscriptionID:
                    description: SubscriptionID is the subscription that has the resource
                      group.
                    pattern: ^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$
                    type: string
                required:
                - resourceGroup
                - subscriptionID
                type: object
                x-kubernetes-validations:
                - message: 'endpoint needs secretRef: the pod''s own identity is sent
                    only to Azure'
                  rule: '!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)'
              builtin:
                description: Builtin makes Portico answer DNS itself, on --dns-listen.
                properties:
                  transfer:
                    description: Transfer lets secondary servers copy the target's
                      zones. Without it, transfers are refused.
                    properties:
                      notify:
                        description: Notify lists the secondaries to tell of each
                          change, as host or host:port.
                        items:
                          maxLength: 260
                          pattern: ^[A-Za-z0-9._:\[\]-]+$
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: set
                      tsig:
                        description: TSIG is the key that a transfer must be signed
                          with. It also signs NOTIFY.
                        properties:
                          algorithm:
                            default: hmac-sha256
                            description: Algorithm of the key.
                            enum:
                            - hmac-sha1
                            - hmac-sha224
                            - hmac-sha256
                            - hmac-sha384
                            - hmac-sha512
                            type: string
                          keyName:
                            description: KeyName is the key's name on the server.
                            maxLength: 254
                            pattern: ^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$
                            type: string
                          secretRef:
                            description: SecretRef names the Secret whose key "secret"
                              holds the key in base64, as tsig-keygen prints it.
                            properties:
                              keys:
                                additionalProperties:
                                  type: string
                                description: Keys maps a key that Portico looks for
                                  to the key that this Secret uses for it.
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
                        - keyName
                        - secretRef
                        type: object
                    required:
                    - tsig
                    type: object
                  upstreams:
                    description: |-
                      Upstreams are asked, in order, for the names of the target's domains that it does not hold, and for the addresses of
                      its aliases. Each is an address or address:port. Without them, such a name does not exist.
                    items:
                      maxLength: 64
                      pattern: ^[0-9A-Fa-f.:\[\]]+$
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              burstLimit:
                anyOf:
                - type: integer
                - type: string
                default: 25%
                description: |-
                  BurstLimit is how many names may be removed within ten minutes, as a count or a percentage of the target's names. If there are more,
                  the rest are held for `portico approve`. Five or fewer are never held by it, nor are those of one application, which is the objects
                  that share a namespace and a name.
                pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count from 0 to 1000000000, or a percentage such
                    as 25%
                  rule: type(self) == string || (self >= 0 && self <= 1000000000)
              cloudflare:
                description: Cloudflare publishes through Cloudflare's API.
                properties:
                  proxied:
                    description: |-
                      Proxied sends traffic through Cloudflare, unless an object's cloudflare-proxied annotation
                      says otherwise. An adopted record keeps its own setting.
                    type: boolean
                  secretRef:
                    description: SecretRef names the Secret whose key "apiToken" holds
                      a token with Zone:Read and DNS:Edit.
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
                  url:
                    description: 'URL of the API, for a gateway in front of it. When
                      left out: https://api.cloudflare.com/client/v4.'
                    maxLength: 2048
                    pattern: ^https?://[^/?#@ ]+(/[^?# ]*)?$
                    type: string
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
                type: object
              conventions:
                description: |-
                  Conventions is K8sGateway to read objects as k8s_gateway does. A Service is then named by coredns.io/hostname too, external-dns's
                  other annotations do not count, and where objects of one namespace share a name, the first kind in select.kinds wins.
                enum:
                - K8sGateway
                type: string
              deleteAfter:
                default: 30s
                description: DeleteAfter is how long a name stays after the last object
                  has stopped claiming it.
                type: string
                x-kubernetes-validations:
                - message: must be a duration that is not negative, such as 30s
                  rule: duration(self) >= duration('0s')
              deletionLimit:
                description: |-
                  DeletionLimit is how many names may be removed at once when Portico did not see their objects go, as after a restart or a change of
                  selector. If there are more, all are held for `portico approve`. When left out: 5 or half of the target's names, whichever is less.
                format: int32
                maximum: 1000000000
                minimum: 0
                type: integer
              deletionPolicy:
                default: Retain
                description: DeletionPolicy is Retain, which leaves the records when
                  this object is deleted, or Delete, which removes them.
                enum:
                - Retain
                - Delete
                type: string
              domains:
                description: |-
                  Domains limits what is written to these names and those below them. The records of a domain that is dropped from the list stay, and
                  are reported.
                items:
                  maxLength: 254
                  pattern: ^[\p{L}\p{N}_-]{1,63}(\.[\p{L}\p{N}_-]{1,63})*\.?$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              dryRun:
                description: DryRun plans and reports, and writes nothing to the backend.
                type: boolean
              google:
                description: Google publishes to Google Cloud DNS.
                properties:
                  endpoint:
                    description: Endpoint is the URL of the API, in place of Google's
                      own. It needs secretRef.
                    maxLength: 2048
                    pattern: ^(https?://[^/?#@ ]+/?)?$
                    type: string
                  project:
                    description: 'Project is the project that holds the zones. When
                      left out: that of the key, or of the cluster.'
                    pattern: ^([a-z0-9][a-z0-9.:-]{0,127})?$
                    type: string
                  secretRef:
                    description: SecretRef names the Secret whose key "credentials.json"
                      holds a service account's key. When left out, the pod's own
                      identity is used.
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
                  zoneIDs:
                    description: ZoneIDs limits the target to these managed zones,
                      by name or number. It is needed where several have the same
                      DNS name.
                    items:
                      pattern: ^[a-z0-9-]{1,63}$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  zoneType:
                    default: Public
                    description: ZoneType is Public or Private. A name that is in
                      both kinds of zone takes two DNSTargets.
                    enum:
                    - Public
                    - Private
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'endpoint needs secretRef: the pod''s own identity is sent
                    only to Google'
                  rule: '!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)'
              mirrored:
                description: Mirrored publishes the hosts that a Router mirrors on
                  HAProxy, at the address of their frontend.
                properties:
                  frontends:
                    description: Frontends are the primary frontends whose hosts are
                      published. A host that is on several points at the first.
                    items:
                      description: MirroredFrontend says where the hosts of one primary
                        frontend point.
                      properties:
                        name:
                          description: Name of the frontend in HAProxy.
                          maxLength: 253
                          minLength: 1
                          type: string
                        targets:
                          description: |-
                            Targets are addresses, or one host name such as that of a host override. When left out: the addresses that the frontend listens on,
                            from the Router's status. A frontend that listens on any address needs targets.
                          items:
                            maxLength: 254
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  hostRegex:
                    description: HostRegex admits only names in which this RE2 expression
                      finds a match.
                    maxLength: 4096
                    type: string
                  only:
                    description: Only publishes nothing but these hosts.
                    type: boolean
                  router:
                    description: Router names the Router whose haproxy.ingresses mirrors
                      the hosts. This DNSTarget's own backend may be of any kind.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - frontends
                - router
                type: object
              nameTemplate:
                description: |-
                  NameTemplate is a Go template that names the selected objects which have no name of their own,
                  such as "{{.Name}}.{{.Namespace}}.home.example". It sees Kind, Name, Namespace and Labels, and may give a list with commas.
                maxLength: 4096
                type: string
              nameTemplateAlways:
                description: NameTemplateAlways gives the template's names also to
                  objects that have names of their own.
                type: boolean
              owner:
                description: Owner marks the records that this cluster made. Give
                  each cluster its own.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: owner is immutable; make a new DNSTarget
                  rule: self == oldSelf
              pihole:
                description: Pihole publishes Pi-hole's local DNS records.
                properties:
                  secretRef:
                    description: SecretRef names the Secret with the keys password
                      and, for a private CA, ca.crt. Leave it out if there is no password.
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
                    description: Timeout is how long one call may take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  tls:
                    description: TLS changes how the server's certificate is checked.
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
                    description: URL of the web interface, such as https://192.0.2.2.
                      Portico's ledger of its records is for this URL alone.
                    maxLength: 2048
                    pattern: ^https?://[^/?#@ ]+(/[^?# ]*)?$
                    type: string
                required:
                - url
                type: object
              policy:
                default: Sync
                description: Policy is Sync, or UpsertOnly, which never removes a
                  name.
                enum:
                - Sync
                - UpsertOnly
                type: string
              rfc2136:
                description: RFC2136 publishes by dynamic update, to BIND for example.
                properties:
                  server:
                    description: Server is a host or host:port. The port is 53 when
                      left out.
                    maxLength: 260
                    pattern: ^[A-Za-z0-9._:\[\]-]+$
                    type: string
                  tsig:
                    description: TSIG signs every message. Without it the server must
                      allow Portico by address.
                    properties:
                      algorithm:
                        default: hmac-sha256
                        description: Algorithm of the key.
                        enum:
                        - hmac-sha1
                        - hmac-sha224
                        - hmac-sha256
                        - hmac-sha384
                        - hmac-sha512
                        type: string
                      keyName:
                        description: KeyName is the key's name on the server.
                        maxLength: 254
                        pattern: ^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$
                        type: string
                      secretRef:
                        description: SecretRef names the Secret whose key "secret"
                          holds the key in base64, as tsig-keygen prints it.
                        properties:
                          keys:
                            additionalProperties:
                              type: string
                            description: Keys maps a key that Portico looks for to
                              the key that this Secret uses for it.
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
                    - keyName
                    - secretRef
                    type: object
                  zone:
                    description: |-
                      Zone is the zone that holds the domains within it, for a server that answers no SOA query for it.
                      When left out, the server is asked for each domain's zone.
                    maxLength: 254
                    pattern: ^[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*\.?$
                    type: string
                required:
                - server
                type: object
              route53:
                description: Route53 publishes to Amazon Route 53.
                properties:
                  endpoint:
                    description: Endpoint is the URL of the API and of STS, in place
                      of AWS's own. It needs secretRef.
                    maxLength: 2048
                    pattern: ^(https?://[^/?#@ ]+/?)?$
                    type: string
                  preferCNAME:
                    description: |-
                      PreferCNAME points a name at an AWS load balancer with a CNAME, unless an object's alias annotation says otherwise.
                      Without it the name gets alias records.
                    type: boolean
                  region:
                    description: 'Region picks the partition, such as cn-north-1 for
                      China, and the region of STS. When left out: the pod''s AWS_REGION,
                      or us-east-1.'
                    pattern: ^[a-z0-9-]{1,32}$
                    type: string
                  roleARN:
                    description: RoleARN is a role to assume, such as one in the account
                      that has the zones. The session is named portico.
                    maxLength: 2048
                    pattern: ^(arn:aws[a-z-]*:iam::[0-9]{12}:role/[A-Za-z0-9_+=,.@/-]+)?$
                    type: string
                  secretRef:
                    description: SecretRef names the Secret with the keys accessKeyID
                      and secretAccessKey. When left out, the pod's own identity is
                      used.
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
                  zoneIDs:
                    description: ZoneIDs limits the target to these hosted zones.
                      It is needed where several of one type have the same name.
                    items:
                      pattern: ^[A-Z0-9]{1,32}$
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  zoneType:
                    default: Public
                    description: ZoneType is Public or Private. A name that is in
                      both kinds of zone takes two DNSTargets.
                    enum:
                    - Public
                    - Private
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'endpoint needs secretRef: the pod''s own identity is sent
                    only to AWS'
                  rule: '!has(self.endpoint) || size(self.endpoint) == 0 || has(self.secretRef)'
              router:
                description: Router publishes host overrides on a pfSense or OPNsense
                  firewall.
                properties:
                  name:
                    description: Name of the Router.
                    maxLength: 253
                    minLength: 1
                    type: string
                  service:
                    default: Resolver
                    description: Service is Resolver (unbound) or Forwarder (dnsmasq).
                    enum:
                    - Resolver
                    - Forwarder
                    type: string
                required:
                - name
                type: object
              select:
                description: Select narrows the objects whose names are published.
                  An object must match every field that is set.
                properties:
                  annotationSelector:
                    description: AnnotationSelector tests an object's annotations
                      as if they were labels.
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
                  clusterIPs:
                    description: |-
                      ClusterIPs says which names of a ClusterIP Service may point at its cluster IPs: All, or with InternalHostname only
                      those in its internal-hostname annotation. When left out, all but those in another program's hostname annotation.
                    enum:
                    - All
                    - InternalHostname
                    type: string
                  excludeHostRegex:
                    description: ExcludeHostRegex drops the names in which this RE2
                      expression finds a match.
                    maxLength: 4096
                    type: string
                  gatewayClasses:
                    description: GatewayClasses works like gateways, by the gatewayClassName.
                      Istio's own Gateways have none.
                    items:
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  gatewaySelector:
                    description: GatewaySelector works like gateways, by the Gateways'
                      labels. With both, a Gateway must match both.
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
                  gateways:
                    description: |-
                      Gateways admits only these Gateways, and the routes and VirtualServices that one of them has accepted. Their targets then come only
                      from these Gateways. Without kinds, it selects only the Gateway API's routes.
                    items:
                      description: GatewayRef picks Gateways by namespace, by name,
                        or by both.
                      minProperties: 1
                      properties:
                        name:
                          description: Name of the Gateway; any when left out.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace of the Gateway; any when left out.
                          maxLength: 63
                          minLength: 1
                          type: string
                      type: object
                    maxItems: 256
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  hostRegex:
                    description: HostRegex admits only names in which this RE2 expression
                      finds a match.
                    maxLength: 4096
                    type: string
                  ingressClasses:
                    description: |-
                      IngressClasses admits only Ingresses, IngressControllers, IngressRoutes and IngressRouteTCPs of these classes. Without kinds, it
                      selects only the first two kinds. An Ingress's class is its ingressClassName, or else its annotation kubernetes.io/ingress.class.
                      The default IngressClass is not consulted.
                    items:
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  ingressHosts:
                    description: 'IngressHosts says which of an Ingress''s own hosts
                      count: those of its Rules, of its TLS section, or both when
                      left out.'
                    items:
                      enum:
                      - Rules
                      - TLS
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  ingressRoutes:
                    description: IngressRoutes is WithTarget to admit only the IngressRoutes
                      and IngressRouteTCPs that have a target annotation, as external-dns
                      does.
                    enum:
                    - WithTarget
                    type: string
                  kinds:
                    description: |-
                      Kinds whose objects claim names. When left out: Ingress, Service, the Gateway API routes, DNSEndpoint and IngressController;
                      or, if gateways, gatewaySelector, gatewayClasses or ingressClasses is set, only the kinds that those fields are about.
                      Gateway stands for that of the Gateway API and for Istio's, and Gateway.networking.istio.io for Istio's alone.
                    items:
                      description: SourceKind is a kind whose objects can claim names.
                      enum:
                      - Ingress
                      - Service
                      - HTTPRoute
                      - GRPCRoute
                      - TLSRoute
                      - TCPRoute
                      - UDPRoute
                      - DNSEndpoint
                      - Node
                      - IngressController
                      - IngressRoute
                      - IngressRouteTCP
                      - Gateway
                      - Gateway.networking.istio.io
                      - VirtualService
                      - Route
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  labelSelector:
                    description: LabelSelector tests an object's labels.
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
                    description: NamespaceSelector tests the labels of an object's
                      namespace. It does not affect Nodes and IngressControllers,
                      which have none.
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
                    description: 'OptIn admits only objects annotated portico.dev/dns:
                      "true".'
                    type: boolean
                  recordTypes:
                    description: RecordTypes admits only records of these types. A
                      NodePort Service has SRV records only if SRV is listed.
                    items:
                      enum:
                      - A
                      - AAAA
                      - CNAME
                      - MX
                      - SRV
                      - TXT
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  serviceTypes:
                    description: ServiceTypes admits only Services of these types.
                      A headless Service is of type ClusterIP.
                    items:
                      enum:
                      - LoadBalancer
                      - NodePort
                      - ClusterIP
                      - ExternalName
                      type: string
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                type: object
              staleAfter:
                default: 24h
                description: StaleAfter is how long a record stays after its object
                  has lost its address. It is then removed as if the object had been
                  deleted.
                type: string
                x-kubernetes-validations:
                - message: must be a duration that is not negative, such as 24h
                  rule: duration(self) >= duration('0s')
              targetFrom:
                default: Annotation
                description: |-
                  TargetFrom is Annotation, where a target annotation overrides an object's
                  addresses, or Status, which ignores target annotations.
                enum:
                - Annotation
                - Status
                type: string
              trustedNamespaces:
                description: |-
                  TrustedNamespaces may claim the records that affect a whole domain, such as its MX, TXT and _dmarc records. Their wildcards keep no
                  other namespace from the names below.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              ttl:
                default: 60s
                description: TTL of the records, unless an object's ttl annotation
                  gives another.
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 60s
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('2147483647s')
              unifi:
                description: UniFi publishes the DNS records of a UniFi gateway.
                properties:
                  secretRef:
                    description: SecretRef names the Secret with the keys apiKey and,
                      for a private CA, ca.crt.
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
                  site:
                    default: default
                    description: Site is the site's short name, as in the address
                      of its pages.
                    pattern: ^[A-Za-z0-9_-]{1,64}$
                    type: string
                  timeout:
                    default: 60s
                    description: Timeout is how long one call may take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  tls:
                    description: TLS changes how the server's certificate is checked.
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
                    description: URL of the web interface, such as https://192.0.2.2.
                      Portico's ledger of its records is for this URL alone.
                    maxLength: 2048
                    pattern: ^https?://[^/?#@ ]+(/[^?# ]*)?$
                    type: string
                required:
                - secretRef
                - url
                type: object
              webhook:
                description: Webhook publishes through any webhook provider that was
                  written for external-dns.
                properties:
                  timeout:
                    default: 60s
                    description: Timeout is how long one call to the provider may
                      take.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 100ms to 10m, such as 60s
                      rule: duration(self) >= duration('100ms') && duration(self)
                        <= duration('10m')
                  url:
                    default: http://localhost:8888
                    description: URL of the provider, which usually runs beside Portico
                      in the same pod.
                    maxLength: 2048
                    pattern: ^https?://[^/?#@ ]+(/[^?# ]*)?$
                    type: string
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
                type: object
            required:
            - domains
            - owner
            type: object
            x-kubernetes-validations:
            - message: 'set exactly one backend: router, rfc2136, cloudflare, route53,
                azure, google, webhook, pihole, adguard, unifi or builtin'
              rule: '[has(self.router), has(self.rfc2136), has(self.cloudflare), has(self.route53),
                has(self.azure), has(self.google), has(self.webhook), has(self.pihole),
                has(self.adguard), has(self.unifi), has(self.builtin)].filter(set,
                set).size() == 1'
            - message: the kind of backend is immutable; make a new DNSTarget
              rule: has(self.router) == has(oldSelf.router) && has(self.rfc2136) ==
                has(oldSelf.rfc2136) && has(self.cloudflare) == has(oldSelf.cloudflare)
                && has(self.route53) == has(oldSelf.route53) && has(self.azure) ==
                has(oldSelf.azure) && has(self.google) == has(oldSelf.google) && has(self.webhook)
                == has(oldSelf.webhook) && has(self.pihole) == has(oldSelf.pihole)
                && has(self.adguard) == has(oldSelf.adguard) && has(self.unifi) ==
                has(oldSelf.unifi) && has(self.builtin) == has(oldSelf.builtin)
          status:
            description: DNSTargetStatus is what the last pass found.
            properties:
              backend:
                description: Backend is the kind of backend.
                type: string
              conditions:
                description: Conditions holds Ready, SourcesReadable, BackendReachable
                  and DeletionsHeld.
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
              domains:
                description: Domains are those of the spec, and dropped ones in which
                  records remain.
                items:
                  type: string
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
              names:
                description: Names is how many names on the backend are this target's.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pendingChanges:
                description: PendingChanges is how many names wait to be written,
                  or would be without dryRun.
                format: int32
                type: integer
              problemCount:
                description: ProblemCount is how many problems there are, listed or
                  not.
                format: int32
                type: integer
              problems:
                description: Problems lists at most 50 problems, by name. `portico
                  names` shows all.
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
              stale:
                description: Stale lists the names whose objects have lost their addresses,
                  and whose records stay until staleAfter has passed.
                properties:
                  groups:
                    description: Groups lists the 1000 names that have been stale
                      longest.
                    items:
                      description: StaleNames are names whose objects lost their addresses
                        at one time.
                      properties:
                        names:
                          description: Names are the host names.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        since:
                          description: Since is when these names' objects lost their
                            addresses, moved forward by however long a source was
                            unreadable afterwards.
                          format: date-time
                          type: string
                      required:
                      - names
                      - since
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  stopped:
                    description: Stopped is when the count towards staleAfter was
                      paused, because a source cannot be read.
                    format: date-time
                    type: string
                required:
                - groups
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is part of every ownership mark and may have at most 63
            characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
