<?php
// Reads and edits the host overrides of one DNS service. wire.go describes the input and the output.
//
// Names are keyed in lower case with a final dot, which also keeps PHP from turning the name "0" into a number.
// A "set" is an array whose keys are its members.

interface PorticoService
{
    /** Returns the service's key in config.xml. */
    public function section(): string;

    /** Throws unless the daemon is running. */
    public function requireRunning(): void;

    /** Returns the reason for each name that the daemon gets from elsewhere. It is complete for the names in $focus. */
    public function reserved(array $focus): array;

    /** Returns why the daemon would refuse the global $config, or "". */
    public function objection(): string;

    /** Returns the keys of those names in $saved, which holds a set of addresses for each, that are served otherwise. */
    public function unserved(array $saved): array;

    /** Makes the daemon serve the global $config. $ours is the set of names that are, or just were, marked. */
    public function serve(array $ours): void;
}

function portico_main(array $input): array
{
    global $config;
    $service = ['Resolver' => new PorticoResolver(), 'Forwarder' => new PorticoForwarder()][$input['service']];
    $title = "DNS {$input['service']}";
    if (!isset(portico_element($config, $service->section())['enable'])) {
        throw new PorticoFailure('ServiceDisabled',
            "the {$title} is switched off: enable it under Services > {$title}, or choose the other service in the DNSTarget");
    }
    $service->requireRunning();
    if ($input['apply']) {
        portico_require_applied(portico_subsystems($service->section()));
    }
    $pending = new PorticoPendingNames($service->section());
    $edits = array_column($input['edits'] ?? [], null, 'name');
    $focus = array_fill_keys(array_map('portico_key', array_column($edits, 'name')), true);
    $reserved = portico_own_names($service->section()) + $service->reserved($focus);

    $refusals = portico_edit($service, $title, $edits, $reserved, $pending);
    $rows = portico_list($config, $service->section(), 'hosts');
    $marked = portico_marked_names($rows);
    $saved = array_intersect_key(portico_saved_addresses($service->section()), array_diff_key($marked, $reserved));
    if ($input['apply'] && ($pending->names() || $service->unserved($saved))) {
        portico_require_applied(portico_subsystems($service->section())); // The save has read the configuration again.
        $service->serve($marked + $pending->names());
        $pending->write([]);
    }
    return $refusals + [
        'rows' => array_map('portico_describe_row', $rows),
        'reserved' => portico_reasons($reserved),
        'unserved' => array_map('portico_name', $service->unserved($saved)),
        'unfinished' => (bool) $pending->names(),
        'waiting' => portico_pending_edit(portico_subsystems($service->section())),
    ];
}

/** Returns the page of each subsystem whose saved settings go into what a service is given to serve. */
function portico_subsystems(string $section): array
{
    $pages = $section === 'unbound' ? ['unbound' => 'DNS Resolver'] : ['hosts' => 'DNS Forwarder'];
    // Deleting a static mapping marks only DHCP. 2.6 calls that staticmaps, and never clears its flag for DHCPv6.
    $dhcp = ['dhcpd' => 'DHCP Server', 'staticmaps' => 'DHCP Server', 'dhcpd6' => 'DHCPv6 Server'];
    return isset($GLOBALS['config'][$section]['regdhcpstatic']) ? $pages + $dhcp : $pages;
}

/** Saves the edits that still apply and that the daemon accepts, and returns the refusals on the others. */
function portico_edit(PorticoService $service, string $title, array $edits, array $reserved, PorticoPendingNames $pending): array
{
    global $config;
    $section = $service->section();
    $rows = portico_list($config, $section, 'hosts');
    $givers = portico_givers($rows);
    $changed = $refused = $current = [];
    foreach ($edits as $edit) {
        $key = portico_key($edit['name']);
        $edit['indexes'] = $givers[$key] ?? [];
        if (isset($reserved[$key])) {
            $refused[$key] = $reserved[$key];
        } elseif (array_map(fn ($index) => portico_hash($rows[$index]), $edit['indexes']) !== $edit['seen']) {
            $changed[] = $edit['name'];
        } else {
            $current[$key] = $edit;
        }
    }
    $accepted = $current ? portico_screen($service, $rows, $current, $refused) : [];
    if ($current) {
        // The checks take time, and the web interface does not wait for our lock: save on top of the newest file.
        portico_reload_config();
        portico_require_applied(portico_subsystems($section));
    }
    if ($accepted && portico_list($config, $section, 'hosts') !== $rows) {
        $changed = array_merge($changed, array_column($accepted, 'name'));
    } elseif ($accepted) {
        portico_save_rows($section, $title, portico_edited_rows($rows, $accepted), $accepted, $pending);
    }
    return ['changed' => $changed, 'refused' => portico_reasons($refused)];
}

/** Returns the edits that the daemon accepts together, and adds the others to $refused. */
function portico_screen(PorticoService $service, array $rows, array $edits, array &$refused): array
{
    $objection = function (array $trial) use ($service, $rows): string {
        portico_set_rows($service->section(), portico_edited_rows($rows, $trial));
        return $service->objection();
    };
    if ($objection($edits) === '') {
        return $edits;
    }
    // Only a new name can offend, and a removal may be what mends the list.
    $accepted = array_filter($edits, fn ($edit) => empty($edit['additions']));
    $existing = $objection($accepted);
    if ($existing !== '') {
        throw new PorticoFailure('WriteFailed', "nothing was saved, because the settings on the firewall are already faulty: {$existing}");
    }
    for ($batches = [array_diff_key($edits, $accepted)]; $batches;) {
        $batch = array_shift($batches);
        $reason = $objection($accepted + $batch);
        if ($reason === '') {
            $accepted += $batch;
        } elseif (count($batch) === 1) {
            $refused[array_key_first($batch)] = $reason;
        } else {
            array_unshift($batches, ...array_chunk($batch, intdiv(count($batch) + 1, 2), true));
        }
    }
    return $accepted;
}

function portico_save_rows(string $section, string $title, array $rows, array $edits, PorticoPendingNames $pending): void
{
    $ours = fn (array $list) => array_map(
        fn ($row) => [portico_row_key($row), $row['ip'] ?? '', $row['descr'] ?? ''],
        array_values(array_filter($list, fn ($row) => isset($edits[portico_row_key($row)]))));
    $unfinished = $pending->names();
    $pending->write($unfinished + $edits);
    portico_set_rows($section, $rows);
    try {
        $count = count($edits) === 1 ? '1 name' : count($edits) . ' names';
        portico_save("changed {$count} in the {$title}",
            fn () => $ours(portico_list($GLOBALS['config'], $section, 'hosts')) === $ours($rows));
    } catch (PorticoFailure $failure) {
        $pending->write($unfinished);
        throw $failure;
    }
}

/** Returns the reason for each name that belongs to the firewall or to a static DHCP mapping. */
function portico_own_names(string $section): array
{
    global $config;
    $system = portico_element($config, 'system');
    $names = [
        portico_key("{$system['hostname']}.{$system['domain']}") => "it is the firewall's own name",
        portico_key("localhost.{$system['domain']}") => "it is the firewall's name for localhost",
        'localhost.' => "it is the firewall's name for localhost",
    ];
    foreach (system_hosts_entries(['enable' => '', 'regdhcpstatic' => '', 'hosts' => []] + $config[$section]) as $host) {
        $names[portico_key($host['fqdn'])] ??= 'it is the name of a static DHCP mapping';
    }
    return $names;
}

/** Returns the set of addresses that pfSense derives from config.xml for each name. */
function portico_saved_addresses(string $section): array
{
    $addresses = [];
    foreach (portico_host_entries($section) as $host) {
        $address = portico_address($host['ipaddr']);
        if ($address !== '') {
            $addresses[portico_key($host['fqdn'])][$address] = true;
        }
    }
    return $addresses;
}

function portico_host_entries(string $section): array
{
    global $config;
    return system_hosts_entries(['hosts' => portico_list($config, $section, 'hosts')] + $config[$section]);
}

function portico_reasons(array $reasons): array
{
    return array_map(fn ($key, $reason) => ['name' => portico_name($key), 'reason' => $reason], array_keys($reasons), $reasons);
}

/**
 * The set of names that were saved but have not reached the daemon. Once a row is removed, nothing else tells
 * that the record left behind was ours. A reboot clears the folder, and also rebuilds what is served.
 */
class PorticoPendingNames
{
    private string $path;

    public function __construct(string $section)
    {
        $this->path = "{$GLOBALS['g']['varrun_path']}/portico-{$section}.pending";
    }

    public function names(): array
    {
        return array_fill_keys(array_map('trim', iterator_to_array(portico_lines($this->path))), true);
    }

    public function write(array $names): void
    {
        if ($names) {
            portico_write_file($this->path, implode("\n", array_keys($names)) . "\n");
        } elseif (is_file($this->path)) {
            unlink($this->path);
        }
    }
}
