# Input for `promtool test rules`. The test writes rules.yaml from the chart's PrometheusRule.
rule_files: [rules.yaml]
tests:
  - name: the lead moves, and one write fails
    interval: 1m
    input_series:
      - {series: 'portico_leading{pod="a"}', values: 1x30 0x60}
      - {series: 'portico_leading{pod="b"}', values: 0x31 1x60}
      - {series: 'portico_part_failures_total{part="dns"}', values: 0x10 1x80}
      - {series: 'portico_dns_ready{target="lan"}', values: 1x20 0 1x70}
      - {series: 'portico_dns_sources_readable{target="lan"}', values: 1x90}
      - {series: 'portico_dns_held_removals{target="lan"}', values: 0x90}
      - {series: 'portico_dns_problems{target="lan"}', values: 0x90}
      - {series: 'portico_dns_backend_calls_total{target="lan",call="write",result="ok"}', values: 0+1x90}
      - {series: 'portico_dns_backend_calls_total{target="lan",call="write",result="error"}', values: 0x20 1x70}
      - {series: 'portico_ready{kind="Router",name="one"}', values: 1x20 0x9 1x60}
      - {series: 'portico_ready{kind="IngressController",name="one"}', values: 1x20 0x9 1x60}
      - {series: 'portico_ready{kind="ExposurePolicy",name="one"}', values: 1x20 0x9 1x60}
      - {series: 'portico_ready{kind="ClusterDNS",name="one"}', values: 1x20 0x9 1x60}
      - {series: 'portico_held_removals{kind="Router",name="one"}', values: 0x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}
  - name: one target is deleted after five bad minutes, and another's deletion is blocked
    interval: 1m
    input_series:
      - {series: 'portico_leading{pod="a"}', values: 1x40}
      - {series: 'portico_dns_ready{target="deleted"}', values: 0x5 stale}
      - {series: 'portico_ready{kind="DNSTarget",name="deleted"}', values: 0x5 stale}
      - {series: 'portico_dns_backend_calls_total{target="deleted",call="read",result="error"}', values: 0+1x5 stale}
      - {series: 'portico_dns_ready{target="blocked"}', values: 1x5 stale}
      - {series: 'portico_ready{kind="DNSTarget",name="blocked"}', values: 1x5 0x35}
    promql_expr_test:
      - expr: group by (alertname, target) (count_over_time(ALERTS{alertstate="firing"}[40m]))
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PorticoDNSTargetNotReady",target="blocked"}', value: 1}]
  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'portico_leading{pod="a"}', values: 0x90}
      - {series: 'portico_part_failures_total{part="dns"}', values: 0+6x90}
      - {series: 'portico_dns_ready{target="lan"}', values: 0x90}
      - {series: 'portico_dns_sources_readable{target="lan"}', values: 0x90}
      - {series: 'portico_dns_held_removals{target="lan"}', values: 12x90}
      - {series: 'portico_dns_problems{target="lan"}', values: 1x90}
      - {series: 'portico_dns_backend_calls_total{target="lan",call="read",result="ok"}', values: 0+1x90}
      - {series: 'portico_dns_backend_calls_total{target="lan",call="write",result="error"}', values: 0+1x90}
      - {series: 'portico_ready{kind="Router",name="one"}', values: 0x90}
      - {series: 'portico_ready{kind="IngressController",name="one"}', values: 0x90}
      - {series: 'portico_ready{kind="ExposurePolicy",name="one"}', values: 0x90}
      - {series: 'portico_ready{kind="ClusterDNS",name="one"}', values: 0x90}
      - {series: 'portico_held_removals{kind="Router",name="one"}', values: 3x90}
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="PorticoHasNoLeader"}', value: 1}
          - {labels: '{alertname="PorticoPartFailing"}', value: 1}
          - {labels: '{alertname="PorticoDNSTargetNotReady"}', value: 1}
          - {labels: '{alertname="PorticoDNSSourcesUnreadable"}', value: 1}
          - {labels: '{alertname="PorticoDNSRemovalsHeld"}', value: 1}
          - {labels: '{alertname="PorticoDNSBackendFailing"}', value: 1}
          - {labels: '{alertname="PorticoDNSNameProblems"}', value: 1}
          - {labels: '{alertname="PorticoRouterNotReady"}', value: 1}
          - {labels: '{alertname="PorticoIngressControllerNotReady"}', value: 1}
          - {labels: '{alertname="PorticoExposurePolicyNotReady"}', value: 1}
          - {labels: '{alertname="PorticoClusterDNSNotReady"}', value: 1}
          - {labels: '{alertname="PorticoRouterRemovalsHeld"}', value: 1}
