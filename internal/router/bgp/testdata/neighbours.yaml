- name: without ipFamilies, the first address counts
  spec: {peerGroup: metallb}
  nodes:
    - {name: dual, ips: ["2001:DB8::1", 192.0.2.1]}
    - {name: cordoned, cordoned: true, ips: ["fe80::1%eth0", "::ffff:192.0.2.2"]}
- name: with ipFamilies, the first of each
  spec: {peerGroup: metallb, ipFamilies: [IPv4, IPv6]}
  nodes: [{name: dual, ips: [192.0.2.1, 192.0.2.2, "2001:db8::1"]}]
- name: selectors
  spec: {peerGroup: metallb, nodeSelector: {matchLabels: {edge: "true"}}, nodeFieldSelector: spec.unschedulable=false}
  nodes:
    - {name: edge, labels: [edge, "true"], ips: [192.0.2.1]}
    - {name: cordoned, labels: [edge, "true"], cordoned: true, ips: [192.0.2.2]}
    - {name: worker, ips: [192.0.2.3]}
- name: a password and a template, with no peer group
  spec: {template: {asnum: " 64512 ", sendcommunity: both}}
  password: s3cret
  nodes: [{name: one, ips: [192.0.2.1]}]
- name: one bad node holds up no other
  spec: {peerGroup: metallb, ipFamilies: [IPv4]}
  nodes:
    - {name: older, ips: [192.0.2.1]}
    - {name: same-address, ips: [192.0.2.1]}
    - {name: other-family, ips: ["2001:db8::1"]}
    - {name: taken, ips: [192.0.2.254]}
    - {name: rejected, ips: [192.0.2.3], rejected: the firewall said no}
