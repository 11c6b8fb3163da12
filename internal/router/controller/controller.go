// Package controller keeps a Router's HAProxy and BGP configuration.
package controller

// +kubebuilder:rbac:groups=portico.dev,resources=routers,verbs=get;list;watch
