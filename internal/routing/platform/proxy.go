package platform

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Proxy says how a load balancer is told to speak the PROXY protocol.
type Proxy struct {
	// Key is empty where it cannot be told. An empty Off means an absent key or item.
	Key, On, Off string
	// InList says that the value is one item of a list that holds other settings too.
	InList bool
	// ByHand says that the user sets the load balancer up, so that only the engine is switched.
	ByHand bool
	// Also, when set, is another way to switch it on, which Portico does not write.
	Also *Proxy
}

// Supported reports whether the PROXY protocol can be used.
func (p Proxy) Supported() bool { return p.Key != "" || p.ByHand }

// IsOn reports whether a Service's annotations ask for the PROXY protocol.
func (p Proxy) IsOn(annotations map[string]string) bool {
	value := annotations[p.Key]
	if p.InList {
		return slices.Contains(object.SplitList(value), p.On)
	}
	return value != "" && value != p.Off && value != "false"
}

// KeyThatIsOn returns the annotation that asks for the PROXY protocol, in either way, or "".
func (p Proxy) KeyThatIsOn(annotations map[string]string) string {
	switch {
	case p.IsOn(annotations):
		return p.Key
	case p.Also != nil:
		return p.Also.KeyThatIsOn(annotations)
	}
	return ""
}

// Switch edits annotations that do not yet say what is wanted.
func (p Proxy) Switch(annotations map[string]string, on bool) {
	if p.Key == "" || p.IsOn(annotations) == on {
		return
	}
	var list []string
	if p.InList {
		list = slices.DeleteFunc(object.SplitList(annotations[p.Key]), func(item string) bool { return item == p.On || item == p.Off })
	}
	if on {
		list = append(list, p.On)
	} else if p.Off != "" {
		list = append(list, p.Off)
	}
	annotations[p.Key] = strings.Join(list, ",")
	if len(list) == 0 {
		delete(annotations, p.Key)
	}
}
