package corefile

import "slices"

// ForwardedZones returns the zones, each with its final dot, in which the cluster's queries are sent on to other servers.
func ForwardedZones(text string, c Context) []string {
	parsed, _ := parse(text, c)
	return parsed.forwardedZones(c.DNSPort())
}

func (c *config) forwardedZones(port uint16) []string {
	var zones []string
	for _, s := range c.served {
		if s.scheme != plainDNS || s.port != port || s.filtered {
			continue
		}
		for _, d := range s.block.all("forward") {
			switch f, fault := readForward(d); {
			case fault != nil:
			case within(s.zone, f.from):
				zones = append(zones, s.zone)
			case within(f.from, s.zone):
				zones = append(zones, f.from)
			}
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}
