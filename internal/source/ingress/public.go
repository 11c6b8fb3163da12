package ingress

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/routing"
)

// tunnelControllers serve each of their Ingresses through a tunnel from the internet.
var tunnelControllers = []string{"strrl.dev/cloudflare-tunnel-ingress-controller", "k8s.ngrok.com/ingress-controller"}

// publicSetting names the setting that puts an Ingress on the internet, or returns "".
func publicSetting(ingress *networkingv1.Ingress, controller routing.Controller) string {
	const albScheme, funnel = "alb.ingress.kubernetes.io/scheme", "tailscale.com/funnel"
	switch {
	case controller.Engine.Name != "": // An engine reads none of these.
	case ingress.Annotations[albScheme] == "internet-facing":
		return "its annotation " + albScheme + " is internet-facing"
	case ingress.Annotations[funnel] == "true":
		return "its annotation " + funnel + " opens it to the internet"
	case routing.ClassByAnnotation(ingress) && controller.ClassName == "gce":
		return "its class gce asks for an external load balancer"
	case slices.Contains(tunnelControllers, controller.Software()):
		return "its controller serves it through a tunnel"
	}
	return ""
}

// targetPorts returns those on which the controller's pods serve an Ingress, if they are known for all pods.
func targetPorts(ingress *networkingv1.Ingress, controller routing.Controller) (ports []int32) {
	for _, workload := range controller.Workloads {
		listeners := workload.ListenersOf(ingress)
		if len(listeners) == 0 {
			return nil
		}
		for _, listener := range listeners {
			ports = append(ports, listener.Port)
		}
	}
	return ports
}
