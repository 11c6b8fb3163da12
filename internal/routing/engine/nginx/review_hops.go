package nginx

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/routing/engine"
)

// Speaks goes by the annotation alone: ingress-nginx reads neither a port's name nor its appProtocol.
func (Engine) Speaks(setup engine.Setup, written *networkingv1.Ingress, _ *corev1.Service, _ corev1.ServicePort) (engine.Protocol, engine.Remedy) {
	s := installed{setup}
	ingress := s.read(written)
	fix := func(wanted engine.Protocol) string {
		value := map[engine.Protocol]string{engine.PlainHTTP: "HTTP", engine.OverTLS: "HTTPS", engine.GRPC: "GRPC"}[wanted]
		if wanted == engine.OverTLS && strings.EqualFold(ingress.Get("backend-protocol"), "GRPC") {
			value = "GRPCS"
		}
		return "Annotate the Ingress `" + s.prefix() + "backend-protocol: " + value + "`, or use another port"
	}
	passes := ingress.On("ssl-passthrough") && (!s.Known || s.NginxAnnotations || IsOn(s.Flags["enable-ssl-passthrough"]))
	if passes || ingress.On("canary") || ingress.Get("permanent-redirect")+ingress.Get("temporal-redirect") != "" {
		return "", fix
	}
	return map[string]engine.Protocol{
		"": engine.PlainHTTP, "HTTP": engine.PlainHTTP, "HTTPS": engine.OverTLS, "GRPCS": engine.OverTLS, "GRPC": engine.GRPC,
	}[strings.ToUpper(ingress.Get("backend-protocol"))], fix
}

func (Engine) ExternalNames(setup engine.Setup) string {
	if IsOn(setup.Flags["disable-svc-external-name"]) {
		return "with --disable-svc-external-name"
	}
	return ""
}

func (Engine) Listens(setup engine.Setup, listener string) engine.Expectation {
	return engine.Expectation{
		TLS: listener == engine.HTTPS, Plain: listener == engine.HTTP, ProxyHeader: IsOn(setup.Settings[KeyProxyProtocol]),
		SeesScheme:  IsOn(setup.Settings[KeyProxyProtocol]) || IsOn(setup.Settings[KeyForwardedHeaders]),
		ProxyOption: "the setting `" + KeyProxyProtocol + ": \"true\"`", ProxyValue: setup.Settings[KeyProxyProtocol],
	}
}
