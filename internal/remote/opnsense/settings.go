package opnsense

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// LocalRecord is a record that the running unbound holds.
type LocalRecord struct {
	Name string `json:"name"`
	Type string `json:"rrtype"`
	TTL  string `json:"ttl"`
	// Value is only the first word of the record's data.
	Value string `json:"value"`
}

// LocalZone is a zone of the running unbound.
type LocalZone struct {
	Name string `json:"zone"`
	Type string `json:"type"`
}

// LocalData returns what unbound serves by itself, from whichever source. It fails with fault.NotServed
// until unbound has loaded its configuration.
func (c *Client) LocalData(ctx context.Context) ([]LocalRecord, error) {
	return listLocal[LocalRecord](ctx, c, "diagnostics/listlocaldata")
}

// LocalZones returns unbound's local zones, and fails as LocalData does.
func (c *Client) LocalZones(ctx context.Context) ([]LocalZone, error) {
	return listLocal[LocalZone](ctx, c, "diagnostics/listlocalzones")
}

func listLocal[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	var reply struct {
		Data []T `json:"data"`
	}
	if err := c.get(ctx, Unbound, path, &reply); err != nil {
		return nil, err
	}
	// There is always localhost. A failed unbound-control gives an empty list with the status "ok".
	if len(reply.Data) == 0 {
		return nil, fault.New(fault.NotServed, "unbound on %s does not say what it serves: if this lasts, restart it", c.connection.Address())
	}
	return reply.Data, nil
}

// UnboundStart returns when the running unbound started, or a moment before.
func (c *Client) UnboundStart(ctx context.Context) (time.Time, error) {
	var reply struct {
		Data struct {
			Time Fields `json:"time"`
		} `json:"data"`
	}
	asked := time.Now()
	if err := c.get(ctx, Unbound, "diagnostics/stats", &reply); err != nil {
		return time.Time{}, err
	}
	up, err := time.ParseDuration(reply.Data.Time["up"] + "s")
	if err != nil {
		return time.Time{}, c.unexpected(Unbound, "diagnostics/stats", "it lacks the uptime")
	}
	return asked.Add(-up), nil
}

// Settings are those of a service's settings that bear on names.
type Settings struct {
	Enabled bool
	// PublishesDescriptions is Unbound's txtsupport.
	PublishesDescriptions bool
	// LeaseDomains are where the service registers DHCP leases. The system domain is "".
	LeaseDomains []string
	// Forwarded are the domains that go to other name servers.
	Forwarded []string
}

// UnboundSettings loads Unbound's whole model, whose size grows with hosts times aliases.
func (c *Client) UnboundSettings(ctx context.Context) (Settings, error) {
	var reply struct {
		Model struct {
			General Fields `json:"general"`
			Dots    struct {
				Dot object[Fields] `json:"dot"`
			} `json:"dots"`
		} `json:"unbound"`
	}
	if err := c.get(ctx, Unbound, "settings/get", &reply); err != nil {
		return Settings{}, err
	}
	general := reply.Model.General
	if general["enabled"] == "" {
		return Settings{}, c.unexpected(Unbound, "settings/get", "it lacks the general settings")
	}
	settings := Settings{Enabled: general.Set("enabled"), PublishesDescriptions: general.Set("txtsupport")}
	if general.Set("regdhcp") {
		settings.LeaseDomains = []string{general["regdhcpdomain"]}
	}
	for _, forward := range reply.Model.Dots.Dot {
		if forward.Set("enabled") {
			settings.Forwarded = append(settings.Forwarded, forward.List("domain")...)
		}
	}
	slices.Sort(settings.Forwarded)
	return settings, nil
}

// DnsmasqSettings loads Dnsmasq's model. With port 0 it serves only DHCP, which counts as not enabled.
func (c *Client) DnsmasqSettings(ctx context.Context) (Settings, error) {
	var reply struct {
		Model struct {
			Enable *string `json:"enable"`
			Port   string  `json:"port"`
			DHCP   struct {
				Domain string `json:"domain"`
			} `json:"dhcp"`
			Ranges    object[Fields] `json:"dhcp_ranges"`
			Overrides object[Fields] `json:"domainoverrides"`
		} `json:"dnsmasq"`
	}
	if err := c.get(ctx, Dnsmasq, "settings/get", &reply); err != nil {
		return Settings{}, err
	}
	model := reply.Model
	if model.Enable == nil {
		return Settings{}, c.unexpected(Dnsmasq, "settings/get", "it lacks the general settings")
	}
	settings := Settings{Enabled: *model.Enable == "1" && model.Port != "0"}
	for _, pool := range model.Ranges {
		settings.LeaseDomains = append(settings.LeaseDomains, cmp.Or(pool["domain"], model.DHCP.Domain))
	}
	for _, override := range model.Overrides {
		settings.Forwarded = append(settings.Forwarded, override["domain"])
	}
	slices.Sort(settings.Forwarded)
	return settings, nil
}

// Leases returns Dnsmasq's DHCP leases, each with its address and its hostname, which is * if it has none.
func (c *Client) Leases(ctx context.Context) ([]Fields, error) {
	return c.search(ctx, Dnsmasq, "leases/search", "address", query{})
}
