package nginx

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// WithFlags returns an Ingress as an ingress-nginx with these flags reads it: under --annotations-prefix, the annotations
// with that prefix get the usual one, and those that had the usual one are gone.
func WithFlags(ingress *networkingv1.Ingress, flags map[string]string) *networkingv1.Ingress {
	prefix := flags["annotations-prefix"] + "/"
	if prefix == "/" || prefix == Prefix {
		return ingress
	}
	read := *ingress
	read.Annotations = map[string]string{}
	for key, value := range ingress.Annotations {
		if name, isRead := strings.CutPrefix(key, prefix); isRead {
			read.Annotations[Prefix+name] = value
		} else if !strings.HasPrefix(key, Prefix) {
			read.Annotations[key] = value
		}
	}
	return &read
}
