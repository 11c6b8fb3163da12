// Package reader lets a command have the operator read a backend for it, through the API server's proxy for Services.
//
// That proxy checks the caller's RBAC and then drops the credentials, and other pods reach the same port. So a caller also sends
// a token of a ServiceAccount that has no rights, for an audience that only the operator takes. To get one is a matter of RBAC too.
// The other ways into a pod need rights that allow far more: exec gives the operator's own token, and port-forward a
// sidecar's API, which writes to DNS without a login.
package reader

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create

const (
	// Name is that of the chart's Service, ServiceAccount and Role, in the operator's namespace.
	Name = "portico-reader"
	// proxyName is how the proxy, and so a Role, names the Service's port.
	proxyName = "https:" + Name + ":reader"

	audience    = "portico.dev/reader"
	tokenHeader = "Portico-Token"
	// challenge is the WWW-Authenticate of a refusal, which tells it from one of the API server.
	challenge = "Portico"

	targets, routers = "dnstargets", "routers"
)

// answer is for the object as the operator found it in the cluster.
type answer[T any] struct {
	Generation int64
	Result     *T
}
