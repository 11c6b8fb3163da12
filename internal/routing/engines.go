// Package routing decides which controller serves an Ingress, and what that controller makes of its annotations.
// It is pure, and the operator, plan, doctor, explain, map and the importers all call it.
//
// A caller that has one Ingress uses ClassName or Serves. One that has read the classes asks Classes for a Controller:
//
//	classes := routing.Classes{IngressClasses: ..., Controllers: ..., FromFiles: ...}
//	controller := classes.ControllerOf(ingress)
//	nginx := controller.NginxAnnotations(ingress)
//	if nginx.PassesTLS { ... }
package routing

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
)

// Engines is the table of engines. A test ties it to the CRD's enum.
var Engines = []engine.Engine{
	nginx.Engine{},
	traefik.Engine{},
}

// EngineNames returns the values of spec.engine.
func EngineNames() (names []string) {
	for _, candidate := range Engines {
		names = append(names, string(candidate.Traits().Name))
	}
	return names
}

// EngineTitles returns the engines' names in messages.
func EngineTitles() (titles []string) {
	for _, candidate := range Engines {
		titles = append(titles, candidate.Traits().Title)
	}
	return titles
}

// EngineOf returns the engine of a name. The error reads on from the name of the field or flag.
func EngineOf(name v1alpha1.IngressEngine) (engine.Engine, error) {
	for _, candidate := range Engines {
		if candidate.Traits().Name == name {
			return candidate, nil
		}
	}
	return nil, fmt.Errorf("is %q; use %s", name, strings.Join(EngineNames(), " or "))
}

// TraitsOf returns the traits of an engine. They are zero if none has that name.
func TraitsOf(name v1alpha1.IngressEngine) engine.Traits {
	found, err := EngineOf(name)
	if err != nil {
		return engine.Traits{}
	}
	return found.Traits()
}
