package pfsense

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/portico-k8s/portico/test/program"
)

// List is one of the packages' lists, as its path in config.xml below installedpackages.
type List string

// The values of List.
const (
	Frontends List = "haproxy/ha_backends/item"
	Backends  List = "haproxy/ha_pools/item"
	Neighbors List = "frrbgpneighbors/config"
)

// Item is a row of a List, in the shape of pfSense's $config: a value is a string, or a table made by Table.
type Item map[string]any

// Table returns the value of a field that holds rows, such as a_extaddr or ha_servers.
func Table(rows ...Item) Item { return Item{"item": rows} }

// InstallFRR adds the package frr, with BGP switched on for the AS 64500, and no neighbours.
func (f *Firewall) InstallFRR() {
	f.t.Helper()
	defer f.lock()()
	f.programs["vtysh"] = program.Find(f.t, "vtysh", "frr")
	f.write("pkg/frr.inc", f.read("php/packages/frr.inc"))
	f.write("frr/vtysh.conf", "service integrated-vtysh-config\n")
	f.editPackages(`$packages['frr']['config'] = [['enable' => 'on']]; $packages['frrbgp']['config'] = [['enable' => 'on', 'asnum' => '64500']];`, nil)
	f.applyPackages()
}

// CheckFRR gives frr.conf to FRR's own checker.
func (f *Firewall) CheckFRR() error {
	defer f.lock()()
	output, err := exec.Command(f.programs["vtysh"], "--dryrun", "--config_dir", f.path("frr"), "--vty_socket", f.path("frr"), "--inputfile", f.path("frr/frr.conf")).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// FRRReloads counts the times that XML-RPC calls had frr.conf written.
func (f *Firewall) FRRReloads() int { return f.countLocked("frr") }

// Items returns the rows of a list, as config.xml holds them.
func (f *Firewall) Items(list List) []Item {
	f.t.Helper()
	defer f.lock()()
	var items []Item
	f.check(json.Unmarshal(f.run(f.php("console.php",
		`$rows = $config['installedpackages'] ?? []; foreach (explode('/', $section) as $key) { $rows = is_array($rows) ? $rows[$key] ?? [] : []; }
		echo json_encode(array_values(array_filter($rows, 'is_array')));`, string(list), "null")), &items))
	return items
}

// AddItems adds rows by hand, and applies them. The test fails if HAProxy does not take the result.
func (f *Firewall) AddItems(list List, items ...Item) {
	f.t.Helper()
	defer f.lock()()
	f.editPackages(fmt.Sprintf(`foreach ($input as $row) { $packages['%s'][] = $row; }`, strings.ReplaceAll(string(list), "/", "']['")), items)
	f.applyPackages()
}

// EditPackages saves what some PHP does to $packages, which is installedpackages, and applies nothing.
func (f *Firewall) EditPackages(code string) {
	f.t.Helper()
	defer f.lock()()
	f.editPackages(code, nil)
}

func (f *Firewall) editPackages(code string, input []Item) {
	f.t.Helper()
	data, err := json.Marshal(input)
	f.check(err)
	f.run(f.php("console.php", `$packages = &$config['installedpackages'];`+code+`standin_store($config);`, "", string(data)))
}

func (f *Firewall) applyPackages() {
	f.t.Helper()
	for file, code := range map[string]string{
		"frr.inc":             `frr_generate_config();`,
		"haproxy/haproxy.inc": `haproxy_check_and_run($messages, true) or throw new Exception($messages);`,
	} {
		if _, err := os.Stat(f.path("pkg/" + file)); err == nil {
			f.run(f.php("console.php", fmt.Sprintf("require_once '%s';", file)+code, "", "null"))
		}
	}
}
