package model

import (
	"fmt"
	"strings"
)

const (
	// telltale is how much of a credential's start counts, since messages are cut short.
	telltale = 20
	// lockout is the number of refused logins in half an hour at which pfSense blocks an address.
	lockout = 3
)

// Credentials are all that Portico has been given.
type Credentials []string

// Judge takes a text that Portico has written for people.
func (c Credentials) Judge(where, text string) *Violation {
	for _, credential := range c {
		if at := strings.Index(text, credential[:telltale]); at >= 0 {
			return &Violation{NoCredential, where, fmt.Sprintf("has %q", text[max(0, at-200):at+telltale])}
		}
	}
	return nil
}

// JudgeLogins takes the number of logins that a pfSense has refused, in a history of less than half an hour.
func JudgeLogins(refused int) *Violation {
	if refused >= lockout {
		return &Violation{NoLockout, "the firewall", fmt.Sprintf("has refused %d logins", refused)}
	}
	return nil
}
