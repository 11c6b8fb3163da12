# A plain Prometheus rule file. Only the leader reports on Portico's objects, and `max by` keeps an alert going when the lead moves.
groups:
  - name: portico
    rules:
      - alert: PorticoHasNoLeader
        expr: absent(portico_leading == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Portico replica leads, or none is scraped, so changes are not published.
          description: Look at the pods and logs of the Deployment portico.
      - alert: PorticoPartFailing
        expr: sum by (part) (increase(portico_part_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Portico's {{ $labels.part }} part keeps stopping.
          description: The leader's log has the error. The usual causes are a missing CRD and a missing permission.
      - alert: PorticoDNSTargetNotReady
        # The first holds even if the status cannot be written. The second also has a target whose deletion is blocked.
        expr: |
          max by (target) (portico_dns_ready) == 0
          or max by (target) (label_replace(portico_ready{kind="DNSTarget"}, "target", "$1", "name", "(.*)")) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: DNSTarget {{ $labels.target }} is not Ready.
          description: Its conditions give the cause and the fix. Run `kubectl describe dnstarget {{ $labels.target }}`.
      - alert: PorticoDNSSourcesUnreadable
        expr: max by (target) (portico_dns_sources_readable) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: DNSTarget {{ $labels.target }} cannot read a kind that it selects, and removes nothing meanwhile.
          description: Its SourcesReadable condition names the resource and the RBAC rule.
      - alert: PorticoDNSRemovalsHeld
        expr: max by (target) (portico_dns_held_removals) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: DNSTarget {{ $labels.target }} holds {{ $value }} removals for approval.
          description: Review them with `portico approve {{ $labels.target }}`.
      - alert: PorticoDNSBackendFailing
        # A rate outlasts a deleted target, which the `and` leaves out.
        expr: |
          sum by (target, call) (rate(portico_dns_backend_calls_total{result="error"}[10m]) and on (target) portico_dns_ready)
            / sum by (target, call) (rate(portico_dns_backend_calls_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most {{ $labels.call }} calls to the backend of DNSTarget {{ $labels.target }} fail.
          description: Its BackendReachable condition has the last error.
      - alert: PorticoDNSNameProblems
        expr: max by (target) (portico_dns_problems) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: DNSTarget {{ $labels.target }} has {{ $value }} problems with single names.
          description: List them with `portico names`.
      - alert: PorticoRouterNotReady
        expr: max by (name) (portico_ready{kind="Router"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Router {{ $labels.name }} is not Ready.
          description: Its conditions give the cause and the fix. Run `kubectl describe routers.portico.dev {{ $labels.name }}`.
      - alert: PorticoRouterRemovalsHeld
        expr: max by (name) (portico_held_removals{kind="Router"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Router {{ $labels.name }} holds {{ $value }} removals for approval.
          description: Review them with `portico approve router/{{ $labels.name }}`.
      - alert: PorticoIngressControllerNotReady
        expr: max by (name) (portico_ready{kind="IngressController"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: IngressController {{ $labels.name }} is not Ready.
          description: Its conditions give the cause and the fix. Run `kubectl describe ingresscontrollers.portico.dev {{ $labels.name }}`.
      - alert: PorticoExposurePolicyNotReady
        expr: max by (name) (portico_ready{kind="ExposurePolicy"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ExposurePolicy {{ $labels.name }} is not Ready.
          description: Its conditions give the cause and the fix. Run `kubectl describe exposurepolicy {{ $labels.name }}`.
      - alert: PorticoClusterDNSNotReady
        expr: max by (name) (portico_ready{kind="ClusterDNS"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ClusterDNS {{ $labels.name }} is not Ready.
          description: Its conditions give the cause and the fix. Run `kubectl describe clusterdns {{ $labels.name }}`.
