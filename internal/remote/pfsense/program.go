package pfsense

import (
	"context"
	_ "embed" // For the PHP that every program starts with.
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

//go:embed runner.php
var runnerSource string

// Program is fixed PHP text that takes an In and returns an Out, both as JSON.
type Program[In, Out any] struct {
	text string
}

// NewProgram joins PHP files, which may use what runner.php defines and must be valid from PHP 7.4 on.
// One of them defines portico_main(array $input): array, which is called with a freshly read configuration.
func NewProgram[In, Out any](sources ...string) Program[In, Out] {
	var text strings.Builder
	for _, source := range append([]string{runnerSource}, sources...) {
		text.WriteString(strings.TrimPrefix(source, "<?php"))
	}
	return Program[In, Out]{text: text.String()}
}

// outcome is what portico_run returns: one of the two.
type outcome[Out any] struct {
	Output  *Out `json:"output"`
	Failure *struct {
		Reason  fault.Reason `json:"reason"`
		Message string       `json:"message"`
	} `json:"failure"`
}

// Run executes the program on the firewall. The input travels as one base64 literal, so it is never code.
// After an error it is unknown how far the program got.
func (p Program[In, Out]) Run(ctx context.Context, client *Client, access remote.Access, input In) (*Out, error) {
	data, err := json.Marshal(input)
	if err != nil {
		return nil, fmt.Errorf("encoding the program's input: %w", err)
	}
	code := p.text + "\n$toreturn = portico_run('" + base64.StdEncoding.EncodeToString(data) + "');\n"
	var encoded string
	if err := client.call(ctx, access, &encoded, "pfsense.exec_php", code); err != nil {
		return nil, err
	}
	var result outcome[Out]
	if data, err = base64.StdEncoding.DecodeString(encoded); err == nil {
		err = json.Unmarshal(data, &result)
	}
	address := client.connection.Address()
	switch {
	case err != nil:
		return nil, fault.New(fault.BadReply, "%s returned an unreadable result: %w", address, err)
	case result.Failure != nil:
		return nil, fault.New(result.Failure.Reason, "%s: %.600s", address, client.connection.Conceal(result.Failure.Message))
	case result.Output == nil:
		return nil, fault.New(fault.BadReply, "%s returned an empty result", address)
	}
	return result.Output, nil
}
