// Package traefik holds one constant for inspect/doctor, which should use routing.Classes instead.
package traefik

import "github.com/portico-k8s/portico/internal/routing/engine/traefik"

// IngressControllerName is the ClassController of Traefik's traits.
var IngressControllerName = traefik.Engine{}.Traits().ClassController
