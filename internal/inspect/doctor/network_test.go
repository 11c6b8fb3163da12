package doctor_test

import "fmt"

const (
	proxyDiffers = "ProxyProtocolDiffers Service/net/front: "
	tlsDiffers   = "TLSPortDiffers Service/net/front: on the port "
	proxyOn      = "use-proxy-protocol: 'true'"
	nlb          = "AWS-type: external, AWS-nlb-target-type: ip, "
	offloads     = nlb + "AWS-ssl-cert: arn, AWS-ssl-ports: https"
	trustsProxy  = "--entryPoints.web.proxyProtocol.trustedIPs=10.0.0.0/8"
)

const (
	allowList    = "N/whitelist-source-range: 192.0.2.0/24"
	wrongAddress = "GuardSeesWrongAddress Ingress/docs/wiki: "
	forwarded    = "use-forwarded-headers: 'true'"
	cilium       = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: cilium}, spec: {template: {spec: {containers: [{image: cilium/cilium}]}}}}"
)

const usesOffice = "T/router.middlewares: docs-office@kubernetescrd"

func office(strategy string) string {
	return "{apiVersion: traefik.io/v1alpha1, kind: Middleware, metadata: {name: office, namespace: docs}, " +
		"spec: {ipAllowList: {sourceRange: [192.0.2.0/24], ipStrategy: {" + strategy + "}}}}"
}

var guardCases = []installedCase{
	{with{"POLICY": "Cluster"}, ""},
	{with{"POLICY": "Cluster", "ANNOTATIONS": allowList}, wrongAddress + "the allow-list 192.0.2.0/24 is not in force, because it does not judge the client"},
	{with{"POLICY": "Cluster", "ANNOTATIONS": "N/denylist-source-range: 192.0.2.0/24"}, wrongAddress + "the deny-list"},
	{with{"POLICY": "Cluster", "ANNOTATIONS": "N/auth-url: 'http://a.example'"}, ""},
	{with{"POLICY": "Cluster", "ANNOTATIONS": "N/whitelist-source-range: '0.0.0.0/0,::/0'"}, ""},
	{with{"POLICY": "Cluster", "ANNOTATIONS": "N/whitelist-source-range: 0.0.0.0/0"}, ""},
	{with{"POLICY": "Cluster", "SETTINGS": "whitelist-source-range: 192.0.2.0/24"}, "GuardSeesWrongAddress ConfigMap/net/front"},
	{with{"POLICY": "Cluster", "ANNOTATIONS": allowList, "MORE": cilium}, ""},
	{with{"POLICY": "Cluster", "ANNOTATIONS": allowList, "BALANCER": "AWS-proxy-protocol: '*'", "SETTINGS": proxyOn}, ""},
	{with{"POLICY": "Cluster", "ANNOTATIONS": allowList, "SETTINGS": forwarded + ", proxy-real-ip-cidr: 10.0.0.0/8"}, ""},
	{with{"ANNOTATIONS": allowList, "BALANCER": nlb}, "the NLB connects from its own address"},
	{with{"ANNOTATIONS": allowList, "BALANCER": nlb + "AWS-target-group-attributes: preserve_client_ip.enabled=true"}, ""},
	{with{"ANNOTATIONS": allowList, "SETTINGS": forwarded}, "the controller takes the client's address from anyone's X-Forwarded-For"},
	{with{"SETTINGS": forwarded}, ""},
	{with{"ANNOTATIONS": usesOffice, "MORE": office("")}.onTraefik(), ""},
	{with{"ANNOTATIONS": usesOffice, "MORE": office(""), "POLICY": "Cluster"}.onTraefik(), wrongAddress + "the allow-list 192.0.2.0/24"},
	{
		with{"ANNOTATIONS": usesOffice + ", T/router.entrypoints: web", "MORE": office("depth: 1"), "FLAGS": "--entryPoints.web.forwardedHeaders.insecure"}.onTraefik(),
		"which the entry point web takes from anyone",
	},
}

var balancerCases = []installedCase{
	{with{"BALANCER": nlb + "AWS-proxy-protocol: '*'", "SETTINGS": proxyOn}, ""},
	{with{"BALANCER": nlb + "AWS-proxy-protocol: '*'"}, proxyDiffers + "by AWS-proxy-protocol the load balancer sends a PROXY header"},
	{with{"BALANCER": nlb + "AWS-proxy-protocol-per-target-group: '443'"}, proxyDiffers + "on the port 443, by"},
	{with{"BALANCER": "load-balancer.hetzner.cloud/uses-proxyprotocol: 'true'"}, proxyDiffers},
	{with{"BALANCER": nlb, "SETTINGS": proxyOn}, proxyDiffers + "Deployment/net/front demands a PROXY header"},
	{with{"SETTINGS": proxyOn}, proxyDiffers + "Deployment/net/front demands a PROXY header"},
	{with{"SETTINGS": proxyOn, "ADDRESS": "10.0.0.7"}, ""}, // A router's HAProxy may send it.
	{with{"SETTINGS": proxyOn, "BALANCER": "cloud.example/send-proxy: v2"}, ""},
	{with{"BALANCER": nlb + "AWS-proxy-protocol: '*'", "FLAGS": trustsProxy}.onTraefik(), proxyDiffers + "on the port 443, by"},
	{with{"BALANCER": nlb, "FLAGS": trustsProxy}.onTraefik(), ""},

	{with{"BALANCER": offloads}, tlsDiffers + "443, by AWS-ssl-cert the load balancer ends TLS"},
	{with{"BALANCER": offloads}.onTraefik(), tlsDiffers + "443"},
	{with{"BALANCER": offloads, "HTTPS": "http"}, ""},
	{with{"BALANCER": nlb + "AWS-ssl-cert: arn, AWS-ssl-ports: https, AWS-backend-protocol: ssl"}, ""},
	{with{"BALANCER": offloads, "HTTPS": "http", "ANNOTATIONS": "N/force-ssl-redirect: 'true'"}, "RedirectLoop Ingress/docs/wiki: by AWS-ssl-cert"},
	{with{"BALANCER": offloads, "HTTPS": "http", "TLS": certificate + "]}"}, "by ssl-redirect redirects wiki.home.example to itself"},
	{with{"BALANCER": offloads, "HTTPS": "http", "TLS": certificate + "]}", "SETTINGS": forwarded}, ""},
	{with{"BALANCER": nlb, "HTTPS": "http"}, tlsDiffers + "443, TLS goes to the plain HTTP port"},
	{with{"HTTP": "https"}, tlsDiffers + "80, plain HTTP goes to the TLS port"},
	{with{"HTTPS": "443"}, "ControllerPortMissing Service/net/front: on the port 443, the Service leads to the port 443"},
	{with{"HTTP": "2443", "SETTINGS": "http-snippet: 'server { listen 2443; }'"}, ""},

	{
		with{"BALANCER": "AWS-type: external, AWS-nlb-target-type: instance, AWS-proxy-protocol: '*'", "SETTINGS": proxyOn},
		"LoadBalancerUnusable Service/net/front: with the PROXY protocol",
	},
	{with{"BALANCER": "AWS-type: external, AWS-proxy-protocol: '*'", "SETTINGS": proxyOn}, ""}, // The default target type may be ip.
}

const (
	silent   = "AddressNotAnnounced Service/net/front: "
	excluded = "node.kubernetes.io/exclude-from-external-load-balancers: ''"
	fromPool = "metallb.io/ip-allocated-from-pool: lan"
	pool     = "{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, metadata: {name: lan, labels: {zone: lan}}, " +
		"spec: {addresses: [203.0.113.1-203.0.113.9]}}\n---\n"
	bgpPeer = "{apiVersion: metallb.io/v1beta2, kind: BGPPeer, metadata: {name: router}}"
	onEdge  = "nodeSelectors: [{matchLabels: {edge: 'yes'}}]"
)

func advertisement(protocol, spec string) string {
	return fmt.Sprintf("{apiVersion: metallb.io/v1beta1, kind: %sAdvertisement, metadata: {name: lan}, spec: {%s}}\n---\n", protocol, spec)
}

func metalLB(program, args, spec string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s}, "+
		"spec: {template: {spec: {containers: [{name: main, image: registry.example/metallb/%[1]s, args: [%s]}], %s}}}}", program, args, spec)
}

func l2Policy(spec string) string {
	return "{apiVersion: cilium.io/v2alpha1, kind: CiliumL2AnnouncementPolicy, metadata: {name: lan}, spec: {loadBalancerIPs: true, " + spec + "}}"
}

var announcementCases = []installedCase{
	{with{"MORE": pool + advertisement("L2", "")}, ""},
	{with{"MORE": pool}, silent + "no L2Advertisement or BGPAdvertisement is for the Service and its IPAddressPool lan"},
	{with{"MORE": pool, "ADDRESS": "203.0.113.77"}, ""},
	{with{"MORE": pool + metalLB("controller", "", "")}, ""},
	{with{"MORE": pool + advertisement("L2", "ipAddressPools: [wan]")}, silent + "no L2Advertisement"},
	{with{"MORE": pool + advertisement("L2", "ipAddressPools: [wan], ipAddressPoolSelectors: [{matchLabels: {zone: lan}}]")}, ""},
	{with{"MORE": pool + advertisement("L2", "serviceSelectors: [{matchLabels: {zone: wan}}]")}, silent + "no L2Advertisement"},
	{with{"MORE": pool + advertisement("BGP", "")}, silent + "only BGP advertises"},
	{with{"MORE": pool + advertisement("BGP", "") + bgpPeer}, ""},
	{with{"MORE": pool + advertisement("L2", onEdge), "POLICY": "Cluster"}, "each node, such as one, is outside the nodeSelectors"},
	{with{"MORE": pool + advertisement("L2", onEdge), "POLICY": "Cluster", "TWO": "edge: 'yes'"}, ""},
	{with{"MORE": pool + advertisement("L2", onEdge), "TWO": "edge: 'yes'"}, "each node with a ready pod, such as one, is outside the nodeSelectors"},
	{with{"BALANCER": fromPool, "ONE": excluded}, silent + "MetalLB announces the address from no node"},
	{with{"BALANCER": fromPool, "ONE": excluded, "POLICY": "Cluster"}, ""},
	{with{"BALANCER": fromPool, "ONE": excluded, "MORE": metalLB("speaker", "--ignore-exclude-lb", "")}, ""},
	{with{"BALANCER": fromPool, "MORE": metalLB("speaker", "", "nodeSelector: {edge: 'yes'}")}, "is outside the speakers' nodeSelector"},
	{with{"ONE": excluded}, ""},
	{with{"ONE": excluded, "BALANCER": "AWS-type: nlb"}, silent + "AWSNLB's load balancer sends to no node"},
	{with{"ONE": excluded, "BALANCER": nlb}, ""},
	{with{"LBCLASS": "io.cilium/l2-announcer", "MORE": l2Policy("serviceSelector: {matchLabels: {io.kubernetes.service.namespace: net}}")}, ""},
	{with{"LBCLASS": "io.cilium/l2-announcer", "MORE": l2Policy("serviceSelector: {matchLabels: {zone: wan}}")}, silent + "no CiliumL2AnnouncementPolicy"},
	{with{"LBCLASS": "io.cilium/l2-announcer", "MORE": l2Policy("nodeSelector: {matchLabels: {edge: 'yes'}}")}, silent + "Cilium announces"},
}

const (
	protocolDiffers = "BackendProtocolDiffers Ingress/docs/wiki: "
	blockedIn       = "NetworkPolicyBlocks Ingress/docs/wiki: the NetworkPolicy docs/closed isolates"
	blockedOut      = "NetworkPolicyBlocks Ingress/docs/wiki: the NetworkPolicy net/closed limits the controller's egress"
	fromEdge        = "ingress: [{from: [{namespaceSelector: {matchLabels: {role: edge}}}]"
	external        = "type: ExternalName, externalName: nas.home.example"
	tlsPort         = "port: 80, targetPort: 3000, appProtocol: https"
)

func networkPolicy(namespace, spec string) string {
	return fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: %s}, spec: {%s}}\n---\n", namespace, spec)
}

var podCases = []installedCase{
	{with{"PORT": tlsPort}, protocolDiffers + "ingress-nginx speaks plain HTTP to the port main of the Service docs/wiki, which by its appProtocol takes HTTPS"},
	{with{"PORT": tlsPort, "ANNOTATIONS": "N/backend-protocol: https"}, ""},
	{with{"PORT": tlsPort, "ANNOTATIONS": "N/ssl-passthrough: 'true'", "FLAGS": "--enable-ssl-passthrough"}, ""},
	{with{"PORT": tlsPort}.onTraefik(), protocolDiffers + "Traefik speaks plain HTTP"},
	{with{"PORT": tlsPort, "SERVICE": "T/service.serversscheme: https"}.onTraefik(), ""},
	{with{"PORT": "port: 443, targetPort: 3000, appProtocol: http"}.onTraefik(), protocolDiffers + "Traefik speaks HTTPS"},
	{with{"PORT": "port: 443, targetPort: 3000"}, ""},
	{with{"PORT": "port: 80, targetPort: 3000, appProtocol: grpc"}, "takes gRPC"},
	{with{"PORT": "port: 80, targetPort: 3000, appProtocol: grpc", "ANNOTATIONS": "N/backend-protocol: GRPC"}, ""},
	{with{"PORT": "port: 80, targetPort: 3000, appProtocol: kubernetes.io/h2c"}, ""},
	{with{"CONTAINER": "readinessProbe: {httpGet: {port: web, scheme: HTTPS}}"}, "by the probes of Deployment/docs/wiki takes HTTPS"},
	{with{"CONTAINER": "readinessProbe: {httpGet: {port: web}}", "ANNOTATIONS": "N/backend-protocol: HTTPS"}, "takes plain HTTP"},
	{with{"CONTAINER": "readinessProbe: {httpGet: {port: 9090, scheme: HTTPS}}"}, ""},

	{with{"EXTERNAL": external}, ""},
	{with{"EXTERNAL": external}.onTraefik(), "BackendRefused Ingress/docs/wiki: Traefik does not follow the ExternalName Service docs/wiki without"},
	{with{"EXTERNAL": external, "FLAGS": "--providers.kubernetesIngress.allowExternalNameServices"}.onTraefik(), ""},

	{with{"PORT": "port: 80, targetPort: web"}, ""},
	{with{"PORT": "port: 80, targetPort: http", "READY": "false", "KIND": "StatefulSet"}, "TargetPortMissing Ingress/docs/wiki: the Service docs/wiki leads to"},
	{with{"PORT": "port: 80"}, "TargetPortUndeclared Ingress/docs/wiki: the Service docs/wiki leads to the port 80, and Deployment/docs/wiki declares only 3000"},
	{with{"PORT": "port: 80", "CONTAINER": "env: [{name: LISTEN, value: ':80'}]"}, ""},

	{with{"MORE": networkPolicy("docs", "")}, blockedIn},
	{with{"MORE": networkPolicy("docs", ""), "HOSTNETWORK": "true"}, ""},
	{with{"MORE": networkPolicy("docs", "podSelector: {matchLabels: {tier: web}}")}, blockedIn},
	{with{"MORE": networkPolicy("docs", "podSelector: {matchLabels: {tier: db}}")}, ""},
	{with{"MORE": networkPolicy("docs", "policyTypes: [Egress]")}, ""},
	{with{"MORE": networkPolicy("docs", "ingress: [{from: [{podSelector: {matchLabels: {app: front}}}]}]")}, blockedIn},
	{with{"MORE": networkPolicy("docs", fromEdge+"}]")}, ""},
	{with{"MORE": networkPolicy("docs", fromEdge+", ports: [{port: 80}]}]")}, blockedIn},
	{with{"MORE": networkPolicy("docs", fromEdge+", ports: [{port: web}]}]")}, ""},
	{with{"MORE": networkPolicy("docs", fromEdge+", ports: [{port: 2000, endPort: 4000}]}]")}, ""},
	{with{"MORE": networkPolicy("docs", "ingress: [{from: [{namespaceSelector: {matchLabels: {name: net}}}]}]")}, blockedIn},
	{with{"MORE": networkPolicy("docs", "ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]")}, ""},
	{with{"MORE": networkPolicy("docs", "") + "{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: open, namespace: docs}}"}, ""},
	{with{"MORE": networkPolicy("net", "policyTypes: [Egress]")}, blockedOut},
	{with{"MORE": networkPolicy("net", "policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}]}]")}, blockedOut},
	{with{"MORE": networkPolicy("net", "policyTypes: [Egress], egress: [{to: [{namespaceSelector: {}}]}]")}, ""},
}
