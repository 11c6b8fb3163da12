// Package pfsense is a stand-in for a pfSense firewall. It serves XML-RPC over HTTPS on loopback, executes
// the PHP that it is sent against small versions of pfSense's functions, and feeds a real unbound and dnsmasq.
// With its packages installed, it also feeds a real HAProxy and writes a configuration for FRR.
package pfsense

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/portico-k8s/portico/test/appliance"
	"github.com/portico-k8s/portico/test/program"
)

//go:embed php
var phpFiles embed.FS

// Flavour is a pfSense CE release line.
type Flavour string

// The flavours differ in how the configuration is loaded, in what an empty list tag reads as, and in where leases are.
const (
	CE26 Flavour = "2.6"
	CE27 Flavour = "2.7"
	CE28 Flavour = "2.8"
)

// Flavours lists them all.
var Flavours = []Flavour{CE26, CE27, CE28}

// Service is a DNS service, spelled as in a DNSTarget.
type Service string

// The values of Service. Both are on at the start.
const (
	Resolver  Service = "Resolver"
	Forwarder Service = "Forwarder"
)

var sections = map[Service]string{Resolver: "unbound", Forwarder: "dnsmasq"}

// Options describe a firewall. The zero value is a 2.8 named fw.home.example.
type Options struct {
	Flavour          Flavour
	Hostname, Domain string
}

// Firewall is a running stand-in. Its methods are safe for concurrent use, and fail the test that started it.
type Firewall struct {
	appliance.Web
	// Username and Password are what a client needs. SetPassword does not change Password.
	Username, Password string
	// ResolverAddress and ForwarderAddress are where the daemons answer DNS.
	ResolverAddress, ForwarderAddress string

	t        testing.TB
	flavour  Flavour
	root     string
	programs map[string]string
	upstream *appliance.Upstream

	// mutex plays the part of pfSense's xmlrpc lock, and guards the files and all below.
	mutex   sync.Mutex
	daemons map[Service]*program.Process
	account account
	fault   Fault
	scripts []string
	// sockets is the folder in which HAProxy listens.
	sockets string
}

const initialConfig = `<?xml version="1.0"?>
<pfsense>
	<system>
		<hostname>%s</hostname>
		<domain>%s</domain>
	</system>
	<interfaces>
		<lan>
			<ipaddr>192.0.2.1</ipaddr>
		</lan>
	</interfaces>
	<unbound>
		<enable></enable>
		<regdhcpstatic></regdhcpstatic>
	</unbound>
	<dnsmasq>
		<enable></enable>
		<regdhcpstatic></regdhcpstatic>
		<port>%s</port>
	</dnsmasq>
</pfsense>
`

// Start runs a firewall until the end of the test.
func Start(t testing.TB, options Options) *Firewall {
	t.Helper()
	f := &Firewall{
		Username: "admin",
		Password: `s3cret-pass:w&rd'"$é`,
		t:        t,
		flavour:  cmp.Or(options.Flavour, CE28),
		programs: map[string]string{
			"php":               program.Find(t, "php", "php-cli and php-xml"),
			"unbound":           program.Find(t, "unbound", "unbound"),
			"unbound-control":   program.Find(t, "unbound-control", "unbound"),
			"unbound-checkconf": program.Find(t, "unbound-checkconf", "unbound"),
			"dnsmasq":           program.Find(t, "dnsmasq", "dnsmasq-base"),
		},
		root:             t.TempDir(),
		ResolverAddress:  program.FreeAddress(t),
		ForwarderAddress: program.FreeAddress(t),
		upstream:         appliance.StartUpstream(t),
		daemons:          map[Service]*program.Process{},
	}
	f.account = account{password: f.Password, privileged: true}
	f.check(os.CopyFS(f.root, phpFiles))
	f.write("events", "")
	f.write("config.xml", fmt.Sprintf(initialConfig,
		cmp.Or(options.Hostname, "fw"), cmp.Or(options.Domain, "home.example"), appliance.Port(f.ForwarderAddress)))
	f.installDaemons()
	f.console(Resolver, `standin_generate('unbound'); standin_generate('dnsmasq');`, nil)
	f.start(Resolver)
	f.start(Forwarder)
	f.serve()
	return f
}

// Saves counts the saves of config.xml that XML-RPC calls made. Edits by hand are not counted, here or below.
func (f *Firewall) Saves() int { return f.countLocked("save") }

// Reloads counts the times that XML-RPC calls made a daemon lose its cache: a reload of unbound or a signal
// to either. So a change to the Forwarder adds one, and a change to the Resolver should add none.
func (f *Firewall) Reloads() int { return f.countLocked("reload") }

// LiveUpdates counts the unbound-control commands with which XML-RPC calls changed records.
func (f *Firewall) LiveUpdates() int { return f.countLocked("update") }

// Restores counts the saves that were undone because config.xml could not be parsed.
func (f *Firewall) Restores() int { return f.countLocked("restore") }

// Scripts returns all PHP text that exec_php was given.
func (f *Firewall) Scripts() []string {
	defer f.lock()()
	return slices.Clone(f.scripts)
}

// ConfigXML returns the text of config.xml.
func (f *Firewall) ConfigXML() string { return f.File("config.xml") }

// File returns the text of a file, such as etc/hosts or unbound/host_entries.conf.
func (f *Firewall) File(name string) string {
	defer f.lock()()
	return f.read(name)
}

func (f *Firewall) lock() (unlock func()) {
	f.mutex.Lock()
	return f.mutex.Unlock
}

func (f *Firewall) countLocked(event string) int {
	defer f.lock()()
	return strings.Count(f.read("events"), "["+event+"]")
}

func (f *Firewall) php(script, stdin string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(f.programs["php"], append([]string{
		"-d", "display_errors=1", "-d", "include_path=" + f.path("php") + ":" + f.path("pkg"),
		f.path("php/" + script),
	}, arguments...)...)
	cmd.Env = append(os.Environ(), "PATH="+f.path("bin")+":/usr/bin:/bin", "PFSENSE_ROOT="+f.root, "PFSENSE_FLAVOUR="+string(f.flavour))
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

func (f *Firewall) run(cmd *exec.Cmd) []byte {
	f.t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", cmd, err, bytes.TrimSpace(output))
	}
	return output
}

func (f *Firewall) path(name string) string { return filepath.Join(f.root, name) }

func (f *Firewall) read(name string) string {
	text, err := os.ReadFile(f.path(name))
	if err != nil {
		f.t.Error(err) // Not Fatal: the HTTP handler reads too.
	}
	return string(text)
}

func (f *Firewall) write(name, text string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.check(os.WriteFile(f.path(name), []byte(text), 0o700))
}

func (f *Firewall) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
