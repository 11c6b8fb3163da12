// Package pfsense calls pfSense CE over XML-RPC, and runs fixed PHP programs on it.
package pfsense

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/kolo/xmlrpc"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	defaultUsername = "admin"
	endpointPath    = "/xmlrpc.php"
	// maxTags bounds the nesting too. A program's result is one string, so a real reply has a few dozen.
	maxTags = 10_000
)

// refusalCauses are the XML-RPC faults that count towards the firewall's lockout.
var refusalCauses = map[int]string{
	-1: "the username or the password is wrong; correct the Secret",
	-2: `the account lacks the privilege "System - HA node sync"; grant it under System > User Manager`,
}

// Client talks to one firewall. It is safe for concurrent use, and needs no closing.
type Client struct {
	connection *remote.Connection
}

// NewClient checks the endpoint, whose Username is admin when empty. It does no I/O.
func NewClient(endpoint remote.Endpoint, limiters *remote.Limiters) (*Client, error) {
	if strings.TrimSpace(endpoint.Username) == "" {
		endpoint.Username = defaultUsername
	}
	endpoint.URL = strings.TrimSuffix(endpoint.URL, endpointPath)
	connection, err := remote.NewConnection(endpoint, limiters)
	if err != nil {
		return nil, err
	}
	return &Client{connection: connection}, nil
}

// SaveInterval returns the least time between two runs that may save.
func (c *Client) SaveInterval() time.Duration { return c.connection.SaveInterval() }

// Version logs in and returns the firmware version, such as 2.7.2-RELEASE.
func (c *Client) Version(ctx context.Context) (string, error) {
	var result struct {
		Firmware struct {
			Version string `xmlrpc:"version"`
		} `xmlrpc:"firmware"`
	}
	// The method wants a dummy, and a timeout in seconds for sockets that it opens itself.
	const dummy, socketTimeout = 1, 60
	if err := c.call(ctx, remote.NoSave, &result, "pfsense.host_firmware_version", dummy, socketTimeout); err != nil {
		return "", err
	}
	if result.Firmware.Version == "" {
		return "", fault.New(fault.BadReply, "%s reported no firmware version: check that url names a pfSense", c.connection.Address())
	}
	return c.connection.Conceal(strings.TrimSpace(result.Firmware.Version)), nil
}

func (c *Client) call(ctx context.Context, access remote.Access, result any, method string, arguments ...any) error {
	body, err := xmlrpc.EncodeMethodCall(method, arguments...)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", method, err)
	}
	reply, err := c.connection.Do(ctx, remote.Request{
		Method: http.MethodPost, Path: endpointPath, ContentType: "text/xml", Body: body, Access: access, Login: loginIn,
	})
	if err != nil {
		return err
	}
	if hasTooManyTags(reply) {
		return fault.New(fault.BadReply,
			"%s answered %s with over %d XML tags: check that url names a pfSense", c.connection.Address(), method, maxTags)
	}
	response := xmlrpc.Response(reply.Body)
	if reported, ok := errors.AsType[xmlrpc.FaultError](response.Err()); ok {
		// Only the first line: a PHP stack trace follows, which may show arguments.
		text, _, _ := strings.Cut(c.connection.Conceal(reported.String), "\n")
		return fault.New(fault.BadReply, "%s answered %s with fault %d: %.200s", c.connection.Address(), method, reported.Code, text)
	}
	// The body stays out of the message: an error page may repeat the request's headers.
	if reply.Status != http.StatusOK || response.Unmarshal(result) != nil {
		return fault.New(fault.BadReply,
			"%s did not answer %s as pfSense does (HTTP %d, %d bytes): "+
				"check that url names its web interface, and look there for a PHP error notice",
			c.connection.Address(), method, reply.Status, len(reply.Body))
	}
	return nil
}

func hasTooManyTags(reply remote.Reply) bool { return bytes.Count(reply.Body, []byte("<")) > maxTags }

// loginIn takes only a result as proof of the login, since pfSense checks a call's method and arguments before its password.
func loginIn(reply remote.Reply) (accepted bool, refusal string) {
	if hasTooManyTags(reply) {
		return false, ""
	}
	if reported, failed := errors.AsType[xmlrpc.FaultError](xmlrpc.Response(reply.Body).Err()); failed {
		return false, refusalCauses[reported.Code]
	}
	return bytes.Contains(reply.Body, []byte("<methodResponse>")), ""
}
