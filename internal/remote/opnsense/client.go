// Package opnsense calls the Unbound and Dnsmasq parts of OPNsense's API, from release 25.1 on.
package opnsense

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// Module is a part of the API, spelled as in its URLs.
type Module string

// The values of Module.
const (
	Unbound     Module = "unbound"
	Dnsmasq     Module = "dnsmasq"
	diagnostics Module = "diagnostics"
)

var privileges = map[Module]string{
	Unbound:     `"Services: Unbound" (page-services-unbound)`,
	Dnsmasq:     `"Services: Dnsmasq DNS/DHCP: Settings" (page-services-dnsforwarder)`,
	diagnostics: `"Lobby: Dashboard" (page-system-login-logout)`,
}

var (
	errForbidden = errors.New("403 Forbidden")
	errNotFound  = errors.New("404 Not Found")
)

// Client talks to one firewall. It is safe for concurrent use, and needs no closing.
type Client struct {
	connection *remote.Connection
	// camelCase is set once the firewall has shown that it spells URLs as releases before 25.7 do.
	camelCase atomic.Bool
}

// NewClient checks the endpoint, whose Username and Password are the API key and its secret. It does no I/O.
func NewClient(endpoint remote.Endpoint, limiters *remote.Limiters) (*Client, error) {
	if strings.TrimSpace(endpoint.Username) == "" || strings.TrimSpace(endpoint.Password) == "" {
		return nil, fault.New(fault.InvalidSecret, "the API key or its secret is empty: set apiKey and apiSecret in the Secret")
	}
	// The downloaded key file has the lines key=… and secret=…, and base64 has no = before its end.
	endpoint.Username = strings.TrimPrefix(endpoint.Username, "key=")
	endpoint.Password = strings.TrimPrefix(endpoint.Password, "secret=")
	endpoint.URL = strings.TrimSuffix(strings.TrimSuffix(endpoint.URL, "/"), "/api")
	connection, err := remote.NewConnection(endpoint, limiters)
	if err != nil {
		return nil, err
	}
	return &Client{connection: connection}, nil
}

// SaveInterval returns the least time between two batches.
func (c *Client) SaveInterval() time.Duration { return c.connection.SaveInterval() }

// Version logs in and returns the release, such as 25.7.4, or "" if the key may not see it.
// It fails unless the key has the privilege of at least one DNS service.
func (c *Client) Version(ctx context.Context) (string, error) {
	_, err := c.Status(ctx, Unbound)
	if errors.Is(err, errForbidden) {
		_, err = c.Status(ctx, Dnsmasq)
		if isHidden(err) {
			return "", fault.New(fault.AuthenticationFailed,
				"%s accepts the API key, but its user may manage neither DNS service: under System > Access > Users, grant %s or %s",
				c.connection.Address(), privileges[Unbound], privileges[Dnsmasq])
		}
	}
	if err != nil {
		return "", err
	}
	identity, err := c.Identity(ctx)
	if isHidden(err) {
		return "", nil
	}
	return identity.Version, err
}

// Identity is what the dashboard says of a firewall.
type Identity struct {
	// Name is its host name and domain.
	Name    string
	Version string
}

// Identity needs the dashboard's privilege.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	var reply struct {
		Name     string   `json:"name"`
		Versions []string `json:"versions"`
	}
	// The privilege matches the literal URL, whose spelling changed in 25.7. Each 403 is an error in the firewall's log.
	paths := map[bool]string{false: "system/system_information", true: "system/systemInformation"}
	camelCase := c.camelCase.Load()
	err := c.get(ctx, diagnostics, paths[camelCase], &reply)
	if isHidden(err) {
		err = c.get(ctx, diagnostics, paths[!camelCase], &reply)
		c.camelCase.Store(!camelCase)
	}
	if err != nil {
		return Identity{}, err
	}
	if reply.Name == "" {
		return Identity{}, c.unexpected(diagnostics, paths[c.camelCase.Load()], "it lacks the firewall's name")
	}
	identity := Identity{Name: reply.Name}
	if len(reply.Versions) > 0 { // Such as "OPNsense 25.7.4-amd64".
		product := reply.Versions[0]
		identity.Version, _, _ = strings.Cut(product[strings.LastIndex(product, " ")+1:], "-")
	}
	return identity, nil
}

func isHidden(err error) bool { return errors.Is(err, errForbidden) || errors.Is(err, errNotFound) }

func (c *Client) get(ctx context.Context, module Module, path string, result any) error {
	return c.call(ctx, module, remote.Request{Method: http.MethodGet, Path: path}, result)
}

func (c *Client) post(ctx context.Context, module Module, path string, body, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", path, err)
	}
	return c.call(ctx, module,
		remote.Request{Method: http.MethodPost, Path: path, ContentType: "application/json", Body: encoded}, result)
}

func (c *Client) call(ctx context.Context, module Module, request remote.Request, result any) error {
	path := request.Path
	request.Path = "/api/" + string(module) + "/" + path
	reply, err := c.connection.Do(ctx, request)
	if err != nil {
		return err
	}
	var failure struct {
		Message string `json:"errorMessage"`
	}
	address := c.connection.Address()
	switch {
	case reply.Status == http.StatusForbidden:
		// The login itself was good, and may serve the other module, so this does not count as a refused login.
		return fault.New(fault.AuthenticationFailed,
			"%s answered %s with %w: under System > Access > Users, grant the key's user the privilege %s",
			address, request.Path, errForbidden, privileges[module])
	case reply.Status == http.StatusNotFound:
		return fault.New(fault.BadReply,
			"%s answered %s with %w: check that url names an OPNsense, of release 25.1 or later (25.1.2 for Dnsmasq)",
			address, request.Path, errNotFound)
	case json.Unmarshal(reply.Body, &failure) == nil && failure.Message != "":
		text, _, _ := strings.Cut(c.connection.Conceal(failure.Message), "\n")
		return fault.New(fault.BadReply, "%s answered %s with an error (HTTP %d): %.200s", address, request.Path, reply.Status, text)
	case reply.Status != http.StatusOK || json.Unmarshal(reply.Body, result) != nil:
		// The body stays out of the message: an error page may repeat the request's headers.
		return c.unexpected(module, path, fmt.Sprintf("HTTP %d, %d bytes", reply.Status, len(reply.Body)))
	}
	return nil
}

func (c *Client) unexpected(module Module, path, detail string) error {
	return fault.New(fault.BadReply,
		"%s did not answer /api/%s/%s as OPNsense does (%s): check that url names its web interface, and look there for a crash report",
		c.connection.Address(), module, path, detail)
}
