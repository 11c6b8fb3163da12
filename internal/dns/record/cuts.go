package record

import "github.com/portico-k8s/portico/internal/dnsname"

// Cuts says, by domain, why no name at or below it can be written, as after a delegation.
// The closest domain counts. A zone that can be written has no cause, and so lifts that of a domain above it.
type Cuts map[string]string

// Closest returns the domain that counts for a name, or nothing.
func (c Cuts) Closest(name string) string {
	for ; len(c) > 0 && name != ""; name = dnsname.Parent(name) {
		if _, found := c[name]; found {
			return name
		}
	}
	return ""
}

// Cause returns why a name cannot be written, or nothing.
func (c Cuts) Cause(name string) string { return c[c.Closest(name)] }

// Delegate notes an NS record below a zone's apex. The first one names the cause.
func (c Cuts) Delegate(name, server string) {
	if c[name] == "" {
		c[name] = name + " is delegated to " + dnsname.Fold(server) + "; publish it with a DNSTarget for that server"
	}
}

// AddZone adds a zone with its cuts, apart from those for which another of zones is closer.
func (c Cuts) AddZone(zone string, cuts Cuts, zones []string) {
	c[zone] = ""
	for name, cause := range cuts {
		if closest, _ := dnsname.Enclosing(name, zones); closest == zone {
			c[name] = cause
		}
	}
}
