package corefile

import (
	"fmt"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// references judges the files, addresses and host names without which CoreDNS does not start.
type references struct {
	Context
	findings []Finding
}

// upstreamKinds says since which release forward takes each kind of upstream.
var upstreamKinds = map[string]Version{plainDNS: oldest, "tls": oldest, "https": 1_014_005, "quic": 1_015_000, hostName: 1_014_004}

const hostName = "a host name"

func checkReferences(parsed *config, c Context) []Finding {
	r := references{Context: c}
	zoneFiles := map[string]bool{}
	for _, b := range parsed.blocks {
		for _, plugin := range []string{"forward", "grpc", "kubernetes", "autopath", "file", "bind", "health", "ready", "prometheus"} {
			for _, s := range b.stanzas[plugin] {
				if !s.isUnsure() && !b.isFilledInLater(s) {
					r.check(plugin, s, zoneFiles)
				}
			}
		}
	}
	return r.findings
}

// isFilledInLater holds for the upstreams that NodeLocal DNSCache puts in when it starts.
func (b *block) isFilledInLater(s stanza) bool {
	return len(b.stanzas["bind"]) > 0 && len(s.args) == 2 && (s.text(1) == ClusterDNSPlaceholder || s.text(1) == UpstreamsPlaceholder)
}

func (r *references) check(plugin string, s stanza, zoneFiles map[string]bool) {
	for _, o := range s.options {
		if plugin == "kubernetes" && len(r.Serves) > 0 && slices.Contains([]string{"endpoint", "kubeconfig"}, o.name.text) {
			r.add(o.name, Unverified, "with %s, the names of Services come from an API server that Portico cannot see", "remove it, unless that is meant")
		} else if o.name.text == "multicluster" && len(o.args) > 0 {
			r.add(o.name, Unverified, "with %s, CoreDNS is ready only if it can list ServiceImports", "install their CRD, and grant that")
		}
	}
	if plugin != "kubernetes" {
		for _, w := range s.argsOf("tls") {
			r.file(w)
		}
	}
	for _, w := range s.argsOf("source_address") {
		r.ownAddress(w, w.text)
	}
	for i, w := range s.args {
		switch plugin {
		case "forward":
			if i > 0 {
				r.upstream(w)
			}
		case "autopath":
			if i == len(s.args)-1 && !strings.HasPrefix(w.text, "@") {
				r.file(w)
			}
		case "file":
			if i == 0 && !zoneFiles[w.text] {
				zoneFiles[w.text] = true
				r.zoneFile(w)
			}
		case "bind":
			if !isIP(w.text) && len(r.Pods) > 0 && w.text != "lo" && w.text != "eth0" {
				r.add(w, Unverified, "CoreDNS starts only if the pods have the network interface %s", "correct the name, or bind an address")
			}
			r.ownAddress(w, w.text)
		case "health", "ready", "prometheus":
			if host, _, _ := net.SplitHostPort(w.text); host != "" && !isIP(host) && host != "localhost" {
				r.add(w, Unverified, "%s works only if that host name resolves to an address of the pod", "leave the host out")
			} else {
				r.ownAddress(w, host)
			}
		}
	}
}

func (r *references) add(w word, code Code, format, fix string) {
	r.findings = append(r.findings, w.finding(code, fmt.Sprintf(format, w.quoted()), fix))
}

func (r *references) upstream(w word) {
	kind, _, isAddress := parseUpstream(w.text)
	_, rest := cutScheme(w.text)
	server, _, _ := strings.Cut(rest, "%")
	switch {
	case isNumeric(w.text) && !isAddress: // readForward reports it.
		return
	case isAddress || isIP(strings.Trim(server, "[]")):
	case strings.Contains(w.text, "/") && rest == w.text && !strings.Contains(w.text, "://") || path.Ext(w.text) == ".conf":
		r.file(w)
		return
	case strings.Contains(rest, "/"):
		kind = ""
	case upstreamKinds[kind] != 0:
		kind = hostName
	}
	const fix = "write an address, such as 192.0.2.53 or tls://192.0.2.53"
	switch since := upstreamKinds[kind]; {
	case since == 0:
		r.add(w, InvalidForward, "%s is no kind of upstream that forward takes", fix)
	case r.Version.described() && r.Version < since:
		r.add(w, InvalidForward, "%s is a kind of upstream that came with CoreDNS "+since.String()+", so "+r.Version.String()+" would not start", fix)
	case kind == hostName:
		r.add(w, Unverified, "CoreDNS starts only if it is "+since.String()+" or later, and can look up the host name %s", fix)
	}
}

// file says nothing without the pod.
func (r *references) file(w word) {
	name := path.Join("/", w.text)
	_, found := r.Files[name]
	switch {
	case found || name == resolvConf || len(r.Mounts) == 0 || strings.Contains(name, "/run/secrets/kubernetes.io/"):
	case r.knowsAllOf(name):
		r.add(w, InvalidOption, "the pods have no file %s, so CoreDNS would not start", "correct the path, or add the file")
	case !r.mounts(name):
		r.add(w, Unverified, "no volume of the pods holds %s, so CoreDNS starts only if its image does", "correct the path, or mount the file")
	}
}

func (c Context) mounts(name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if _, mounted := c.Mounts[name]; mounted {
			return true
		}
	}
	return false
}

// zoneFile leaves out the directives that would read other files or make records without bound.
func (r *references) zoneFile(w word) {
	text, found := r.Files[w.text]
	if upper := strings.ToUpper(text); !found || strings.Contains(upper, "$INCLUDE") || strings.Contains(upper, "$GENERATE") {
		return
	}
	records, hasSOA := dns.NewZoneParser(strings.NewReader(text), "example.", ""), false
	for record, more := records.Next(); more; record, more = records.Next() {
		hasSOA = hasSOA || record.Header().Rrtype == dns.TypeSOA
	}
	if records.Err() != nil || !hasSOA {
		r.add(w, InvalidOption, "%s is not a zone file with an SOA record, so CoreDNS would not start", "mend it; named-checkzone shows where")
	}
}

func (r *references) ownAddress(w word, text string) {
	address, err := netip.ParseAddr(text)
	if err == nil && len(r.Pods) > 0 && !address.IsLoopback() && !address.IsUnspecified() && !slices.Contains(r.Pods, address.Unmap()) {
		r.add(w, Unverified, "%s works only where that address is the pod's own, and no replica is known by it", "leave the address out")
	}
}
