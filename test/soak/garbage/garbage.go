// Package garbage has the replies of a backend that is out of order.
package garbage

import (
	"net/http"
	"strings"
)

// Reply is a whole HTTP response. Its text may hold the placeholders below.
type Reply struct{ Name, text string }

const (
	// Echo stands for the credentials of the request, as sent and decoded.
	Echo = "<echo>"
	// complaint stands for the backend's own kind of error, with them.
	complaint = "<complaint>"
	okHead    = "HTTP/1.1 200 OK\r\nConnection: close\r\n"
)

// HTTP are all the kinds.
var HTTP = []Reply{
	{"an error that repeats the credentials", "HTTP/1.1 500 Internal Server Error\r\nConnection: close\r\n\r\n" + complaint},
	{"the credentials as a status line", Echo + "\r\n\r\n"},
	{"the credentials as a header", okHead + Echo + "\r\n\r\n"},
	{"the credentials as a trailer", okHead + "Transfer-Encoding: chunked\r\n\r\n0\r\n" + Echo + "\r\n\r\n"},
	{"a redirect to the credentials", "HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /login?as=" + Echo + "\r\n\r\n"},
	{"a page of HTML", okHead + "Content-Type: text/html\r\n\r\n<html><body>\x00\xff Signed in as " + Echo},
	{"an empty body", okHead + "\r\n"},
	{"an empty object", okHead + "Content-Type: application/json\r\n\r\n{}"},
	{"a body that is cut off", okHead + "Content-Length: 4000\r\n\r\n[]"},
	{"deep nesting", okHead + "Content-Type: application/json\r\n\r\n" + strings.Repeat("[", 100_000)},
}

// To returns the bytes that answer a request. ownError is the body of an error in the backend's format, with Echo for a message.
func (g Reply) To(r *http.Request, ownError string) string {
	_, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	_, password, _ := r.BasicAuth()
	return strings.ReplaceAll(strings.ReplaceAll(g.text, complaint, ownError), Echo, password+"@"+sent+r.Header.Get("X-Api-Key"))
}

// RepeatsCredentials reports whether it may.
func (g Reply) RepeatsCredentials() bool {
	return strings.Contains(g.text, Echo) || strings.Contains(g.text, complaint)
}
