image: external-dns:v0.19.0
args: [--provider=pihole, --pihole-api-version=6, "--pihole-server=https://192.0.2.2/", --pihole-tls-skip-verify, --source=ingress, --domain-filter=home.example]
env: [{name: EXTERNAL_DNS_PIHOLE_PASSWORD, valueFrom: {secretKeyRef: {name: keys, key: token}}}]
