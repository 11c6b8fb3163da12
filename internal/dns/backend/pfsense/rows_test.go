//go:build integration

package pfsense_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
)

const app = "app.home.example"

func TestAddChangeRemove(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		pid := f.PID(f.service)
		f.read()
		f.apply(f.set(app, "192.0.2.10", "192.0.2.11", "2001:db8::10"))
		f.wantServed(app, "192.0.2.10", "192.0.2.11", "2001:db8::10")
		fields := map[standin.Service][]string{
			standin.Resolver:  {"192.0.2.10,192.0.2.11,2001:db8::10"},
			standin.Forwarder: {"192.0.2.10", "192.0.2.11", "2001:db8::10"},
		}
		var rows []standin.Row
		for _, field := range fields[f.service] {
			rows = append(rows, standin.Row{Host: "app", Domain: home, IP: field, Descr: mark.String()})
		}
		wantEqual(t, "rows", f.Rows(f.service), rows)

		f.apply(f.set(app, "192.0.2.11", "192.0.2.12"))
		f.wantServed(app, "192.0.2.11", "192.0.2.12")
		f.wantSettled()
		wantEqual(t, "entry", f.entries[app], record.Entry{Name: app, Mark: mark, Records: sets("192.0.2.11", "192.0.2.12")})

		counts := func() []int { return []int{f.Saves(), f.Reloads(), f.LiveUpdates()} }
		before := counts()
		f.apply()
		f.apply(f.set(app, "192.0.2.11", "192.0.2.12"))
		wantEqual(t, "saves, reloads and updates after no change", counts(), before)

		f.apply(f.set(app))
		f.wantServed(app)
		wantEqual(t, "rows", f.Rows(f.service), nil)
		wantEqual(t, "saves", f.Saves(), 3)
		wantEqual(t, "process id", f.PID(f.service), pid)

		literal := regexp.MustCompile(`'[A-Za-z0-9+/=]+'\);\n$`)
		scripts := f.Scripts()
		for _, script := range scripts {
			wantEqual(t, "the program", literal.ReplaceAllString(script, ""), literal.ReplaceAllString(scripts[0], ""))
		}
	})
}

func TestEveryEmptyShapeReadsAsEmpty(t *testing.T) {
	t.Parallel()
	const handMade = "<hosts><host>nas</host><domain>home.example</domain><ip>192.0.2.5</ip>"
	shapes := []string{
		"",
		"<hosts></hosts>",
		"<hosts/><hosts>\n\t</hosts>",
		"<hosts><host/><domain/><ip/><descr/><aliases/></hosts>",
		"<hosts></hosts>" + handMade + "</hosts>",
		handMade + "<descr/><aliases><item/></aliases></hosts>",
		handMade + "<aliases><item><host/><domain/></item></aliases></hosts>",
	}
	for _, flavour := range standin.Flavours {
		for service, end := range map[standin.Service]string{standin.Resolver: "</unbound>", standin.Forwarder: "</dnsmasq>"} {
			t.Run(string(flavour)+string(service), func(t *testing.T) {
				f := start(t, service, standin.Options{Flavour: flavour})
				factory := f.ConfigXML()
				for _, shape := range shapes {
					f.EditConfigXML(func(string) string { return strings.Replace(factory, end, shape+end, 1) })
					f.wantSettled()
					// The firewall's own name, and two for localhost.
					wantEqual(t, "names in "+shape, len(f.entries), 3+strings.Count(shape, "nas"))
					f.apply(f.set(app, "192.0.2.10"))
					f.wantServed(app, "192.0.2.10")
				}
			})
		}
	}
}

func TestHandMadeRowsStayAsTheyAre(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.AddHost(f.service, standin.Row{
			Host: "NAS", Domain: "Home.Example", IP: "2001:DB8:0::5", Descr: `Zoë's <b>"NAS"</b> & ]]> 🙂`,
			Aliases: []standin.Alias{{Host: "Files", Domain: home, Description: "é"}},
		})
		f.AddHost(f.service, standin.Row{Host: "junk", Domain: home, IP: "not-an-address"})
		handMade := regexp.MustCompile(`(?s)<hosts>.*</hosts>`).FindString(f.ConfigXML())
		f.read()
		for name, address := range map[string]string{"nas": "2001:db8::5", "files": "2001:db8::5", "junk": "not-an-address"} {
			name += "." + home
			wantEqual(t, name, f.entries[name], record.Entry{Name: name, Unmarked: sets(address)})
		}

		f.AddHost(f.service, standin.Row{Host: "late", Domain: home, IP: "192.0.2.7"})
		f.apply(f.set(app, "192.0.2.10"), f.set("nas."+home, "192.0.2.5"))
		f.wantServed("nas."+home, "192.0.2.5", "2001:db8::5")
		f.apply(f.set("nas." + home))
		f.wantServed("nas."+home, "2001:db8::5")
		f.wantServed("late."+home, "192.0.2.7")
		wantText(t, "config.xml", f.ConfigXML(), handMade)
		wantEqual(t, "rows", len(f.Rows(f.service)), 4)
	})
}

func TestAHandEditOfTheSameNameIsNotOverwritten(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		f.apply(f.set(app, "192.0.2.10"))
		f.EditHost(f.service, standin.Row{Host: "app", Domain: home, IP: "192.0.2.99", Descr: "mine now"})
		f.AddHost(f.service, standin.Row{Host: "nas", Domain: home, IP: "192.0.2.5", Aliases: []standin.Alias{{Host: "new", Domain: home}}})
		changes := []record.Write{f.set(app), f.set("new."+home, "192.0.2.11")}
		// The firewall notices first. The second time, the backend knows from that reply.
		for _, other := range []string{"one." + home, "two." + home} {
			refusals := f.try(append(changes, f.set(other, "192.0.2.12"))...)
			if len(refusals) != 2 || !errors.Is(refusals[app], backend.ErrChanged) || !errors.Is(refusals["new."+home], backend.ErrChanged) {
				t.Errorf("refusals are %v, want ErrChanged for app and new", refusals)
			}
			f.wantServed(other, "192.0.2.12")
		}
		f.wantServed(app, "192.0.2.99")
	})
}

func TestAliasesPinARow(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		f.apply(f.set(app, "192.0.2.10", "192.0.2.11"))
		f.AddAlias(f.service, "app", home, standin.Alias{Host: "www", Domain: home, Description: "by hand"})
		f.EditConfigXML(func(text string) string {
			return strings.Replace(text, "<host>app", "<colour>red</colour><host>app", 1)
		})
		f.read()
		wantText(t, "Pinned", f.entries[app].Pinned, "aliases")
		wantText(t, "the refusal", f.try(f.set(app))[app], "aliases")

		for _, address := range []string{"192.0.2.11", "2001:db8::12"} {
			f.apply(f.set(app, address))
			f.wantServed("www."+home, address)
			wantEqual(t, "rows", f.Rows(f.service), []standin.Row{{
				Host: "app", Domain: home, IP: address, Descr: mark.String(),
				Aliases: []standin.Alias{{Host: "www", Domain: home, Description: "by hand"}},
			}})
		}
		wantText(t, "config.xml", f.ConfigXML(), "<colour>red</colour>")
	})
}

func TestAdoption(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		rows := []standin.Row{
			{Host: "A.B", Domain: home, IP: "192.0.2.10", Descr: "created by kpc - do not edit"},
			{Host: "nas", Domain: home, IP: "192.0.2.5,2001:db8::5", Aliases: []standin.Alias{{Host: "files", Domain: home}}},
			{Host: "", Domain: "a.b." + home, IP: "2001:db8::10", Descr: `Zoë's <b>"NAS"</b> & ]]> 🙂`},
		}
		for _, row := range rows {
			f.AddHost(f.service, row)
		}
		f.read()
		refusals := f.try(
			f.adopt("a.b."+home, "192.0.2.10", "2001:db8::10"),
			f.adopt("files."+home, "192.0.2.5", "2001:db8::5"),
			f.adopt("nas."+home, "192.0.2.5"))
		wantText(t, "adopting an alias", refusals["files."+home], "alias of nas.home.example")
		wantText(t, "adopting half a row", refusals["nas."+home], "also holds AAAA")
		rows[0].Descr, rows[2].Descr = mark.String(), mark.String()+" "+rows[2].Descr
		wantEqual(t, "rows", f.Rows(f.service), rows)

		f.apply(f.set("a.b."+home, "192.0.2.20"))
		f.wantServed("a.b."+home, "192.0.2.20")
		rows[0].IP = "192.0.2.20"
		wantEqual(t, "rows", f.Rows(f.service), rows[:2])
	})
}

func TestReservedNames(t *testing.T) {
	options := map[standin.Service]string{
		standin.Resolver:  "server:\n# local-data: \"app.home.example A 192.0.2.1\"\nlocal-data: 'Custom.home.example. 60 IN A 192.0.2.8'",
		standin.Forwarder: "host-record=Custom.home.example,192.0.2.8 cname=short.home.example,app.home.example",
	}
	t.Parallel()
	for _, flavour := range []standin.Flavour{standin.CE26, standin.CE28} {
		for service, custom := range options {
			t.Run(string(flavour)+string(service), func(t *testing.T) {
				f := start(t, service, standin.Options{Flavour: flavour})
				other := mark
				other.Owner = "elsewhere"
				f.AddHost(service, standin.Row{Host: "shared", Domain: home, IP: "192.0.2.2", Descr: mark.String()})
				f.AddHost(service, standin.Row{Host: "shared", Domain: home, IP: "192.0.2.3", Descr: other.String()})
				f.AddHost(service, standin.Row{Host: "future", Domain: home, IP: "192.0.2.4", Descr: "portico/v2 who=knows"})
				f.AddStaticMapping("Printer", "192.0.2.6")
				f.AddStaticMapping("printer6", "2001:db8::6")
				f.SetOption(service, "custom_options", custom)
				f.Restart(service)
				f.read()
				f.AddLease("laptop", "192.0.2.100")
				wantText(t, "writing a name leased since the read", f.try(f.set("laptop."+home, "192.0.2.9"))["laptop."+home], "DHCP lease")

				f.read()
				for host, reason := range map[string]string{
					"fw": "own name", "localhost": "localhost", "printer": "static DHCP", "printer6": "static DHCP", "laptop": "DHCP lease",
					"custom": "custom options", "shared": "different owners", "future": "later Portico",
				} {
					name := host + "." + home
					wantText(t, "Reserved of "+name, f.entries[name].Reserved, reason)
					wantText(t, "the refusal of "+name, f.try(f.set(name, "192.0.2.9"))[name], reason)
				}
				wantEqual(t, "saves", f.Saves(), 0)
				f.apply(f.set(app, "192.0.2.10"))
				f.wantServed("laptop."+home, "192.0.2.100")
				f.wantServed("custom."+home, "192.0.2.8")
			})
		}
	}
}
