package claim

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Fits reports whether a listener is one that a route of this kind asks for and can attach to, whatever its namespace.
func Fits(kind object.Kind, wanted source.Attachment, listener source.Listener) bool {
	return (wanted.Section == "" || wanted.Section == listener.Name) &&
		(wanted.Port == 0 || wanted.Port == listener.Port) &&
		slices.Contains(protocols[kind], listener.Protocol) &&
		(len(listener.Kinds) == 0 || slices.Contains(listener.Kinds, kind))
}
