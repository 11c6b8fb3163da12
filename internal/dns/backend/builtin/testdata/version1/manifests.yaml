# An earlier release wrote state/records, which is kept here as records, with: portico run -f manifests.yaml --state-dir state
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec:
  owner: homelab
  domains: [home.example, lab.example]
  builtin: {}
  select: {kinds: [DNSEndpoint], recordTypes: [A, AAAA, CNAME, MX, SRV, TXT]}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {namespace: default, name: records}
spec:
  endpoints:
    - {dnsName: home.example, recordType: MX, targets: [10 mail.example]}
    - {dnsName: app.home.example, recordType: A, targets: [192.0.2.1, 192.0.2.2], recordTTL: 300}
    - {dnsName: app.home.example, recordType: AAAA, targets: ["2001:db8::1"]}
    - {dnsName: app.home.example, recordType: TXT, targets: ['<a> & "é", \ {b}']}
    - {dnsName: "*.apps.home.example", recordType: CNAME, targets: [app.home.example]}
    - {dnsName: _sip._tcp.home.example, recordType: SRV, targets: [0 5 5060 app.home.example]}
    - {dnsName: pc.lab.example, recordType: A, targets: [192.0.2.3]}
    - {dnsName: n41.home.example, recordType: A, targets: [192.0.2.4]} # In one document with app.
