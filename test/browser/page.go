package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/test/program"
)

// Page is one tab.
type Page struct {
	t          *testing.T
	browser    *Browser
	session    string
	address    string
	complaints []string
}

// Open saves a document and shows it in a window of 1280 by 900, in the light theme.
// The test fails if the page throws, logs, opens a dialog or requests anything but itself.
func (b *Browser) Open(t *testing.T, document string) *Page {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	must(t, os.WriteFile(path, []byte(document), 0o600))
	var opened struct{ TargetID, SessionID string }
	must(t, b.call("", "Target.createTarget", params{"url": "about:blank"}, &opened))
	must(t, b.call("", "Target.attachToTarget", params{"targetId": opened.TargetID, "flatten": true}, &opened))
	p := &Page{t: t, browser: b, session: opened.SessionID, address: (&url.URL{Scheme: "file", Path: path}).String()}
	b.pages[p.session] = p
	t.Cleanup(func() {
		for _, complaint := range p.Complaints() {
			t.Error(complaint)
		}
		must(t, b.call("", "Target.closeTarget", params{"targetId": opened.TargetID}, nil))
	})
	for _, domain := range []string{"Runtime", "Log", "Network", "Page"} {
		p.call(domain+".enable", nil, nil)
	}
	p.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	p.Resize(1280, 900)
	p.Prefer("light")
	p.call("Page.navigate", params{"url": p.address}, nil)
	program.Eventually(t, func() error {
		if !Eval[bool](p, `location.protocol === "file:" && document.readyState === "complete"`) {
			return errors.New("the page has not loaded")
		}
		return nil
	})
	return p
}

func (p *Page) call(method string, arguments params, result any) {
	p.t.Helper()
	must(p.t, p.browser.call(p.session, method, arguments, result))
}

func (p *Page) note(event message) {
	switch event.Method {
	case "Network.requestWillBeSent":
		var sent struct{ Request struct{ URL string } }
		if err := json.Unmarshal(event.Params, &sent); err == nil && sent.Request.URL == p.address {
			return
		}
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
	default:
		return
	}
	p.complaints = append(p.complaints, fmt.Sprintf("%s: %.1000s", event.Method, event.Params))
}

// Complaints returns what would fail the test, and forgets it.
func (p *Page) Complaints() (complaints []string) {
	p.t.Helper()
	Eval[bool](p, `new Promise((done) => setTimeout(done, 0, true))`)
	complaints, p.complaints = p.complaints, nil
	return complaints
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	p.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		p.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// Texts returns the text of each element that matches a selector and is displayed.
func (p *Page) Texts(selector string) []string {
	p.t.Helper()
	return Eval[[]string](p, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent)`, selector))
}

// Click clicks with the mouse on the first element that matches a selector and holds a text.
func (p *Page) Click(selector, text string) {
	p.t.Helper()
	box := Eval[struct{ X, Y, Width, Height float64 }](p, fmt.Sprintf(`{
		const found = [...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q));
		found.scrollIntoView({block: "center", inline: "center"});
		found.getBoundingClientRect().toJSON();
	}`, selector, text))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		p.call("Input.dispatchMouseEvent", params{"type": kind, "button": "left", "clickCount": 1, "x": box.X + box.Width/2, "y": box.Y + box.Height/2}, nil)
	}
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

// Press presses keys one after another. Each is a character, or a name such as Enter or ArrowDown.
func (p *Page) Press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		text := key
		if keyCodes[key] != 0 {
			text = map[string]string{"Enter": "\r"}[key]
		}
		p.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": keyCodes[key]}, nil)
		p.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCodes[key]}, nil)
	}
}

// Type enters text where the focus is, in place of what is selected.
func (p *Page) Type(text string) {
	p.t.Helper()
	p.call("Input.insertText", params{"text": text}, nil)
}

// Resize sets the size of the window.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	p.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// Prefer sets the system's theme: light or dark.
func (p *Page) Prefer(theme string) {
	p.t.Helper()
	p.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": theme}}}, nil)
}

// Screenshot returns the window as a PNG file.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	var reply struct{ Data []byte }
	p.call("Page.captureScreenshot", nil, &reply)
	return reply.Data
}
