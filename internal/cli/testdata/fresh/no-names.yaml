# The zones are not stored yet, which is for plan to show and nothing to names.
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec: {owner: lab, domains: [home.example], builtin: {}}
