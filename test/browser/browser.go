// Package browser drives headless Chromium over its DevTools protocol, through a pair of pipes.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/program"
)

// patience only ends a hang.
const patience = 2 * time.Minute

// Browser is a running Chromium. It serves one goroutine at a time.
type Browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	lastID            int
	pages             map[string]*Page
}

// params is the arguments of a protocol method.
type params map[string]any

// message is a reply or an event.
type message struct {
	ID        int
	SessionID string
	Method    string
	Params    json.RawMessage
	Result    json.RawMessage
	Error     *struct{ Message string }
}

// Start runs Chromium until the end of the test, with a new profile and no way to resolve a name.
func Start(t *testing.T) *Browser {
	t.Helper()
	cmd := exec.Command(program.Find(t, "chromium", "chromium"), "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--hide-scrollbars")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // It does not start as root otherwise.
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	process := program.Start(t, cmd)
	must(t, errors.Join(theirCommands.Close(), theirReplies.Close()))
	t.Cleanup(func() {
		// With its pipe closed it ends its helper processes too, which a kill would leave writing to the profile.
		must(t, commands.Close())
		select {
		case <-process.Exited():
		case <-time.After(patience):
		}
		must(t, replies.Close())
	})
	return &Browser{commands: commands, replies: replies, reader: bufio.NewReader(replies), pages: map[string]*Page{}}
}

// call waits for a method's result, and hands the events that come before it to their pages.
func (b *Browser) call(session, method string, arguments params, result any) error {
	b.lastID++
	command, err := json.Marshal(struct {
		ID        int    `json:"id"`
		SessionID string `json:"sessionId,omitempty"`
		Method    string `json:"method"`
		Params    params `json:"params,omitempty"`
	}{b.lastID, session, method, arguments})
	if err != nil {
		return err
	}
	if _, err := b.commands.Write(append(command, 0)); err != nil {
		return err
	}
	for {
		switch next, err := b.read(); {
		case err != nil:
			return fmt.Errorf("waiting for %s: %w", method, err)
		case next.ID != b.lastID:
			if page := b.pages[next.SessionID]; page != nil {
				page.note(next)
			}
		case next.Error != nil:
			return fmt.Errorf("%s: %s", method, next.Error.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(next.Result, result)
		}
	}
}

func (b *Browser) read() (next message, err error) {
	if err := b.replies.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return next, err
	}
	text, err := b.reader.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(text[:len(text)-1], &next)
	}
	return next, err
}

var must = program.Must
