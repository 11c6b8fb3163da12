<?php
// What an administrator does by hand: evaluates standard input, with the test's data in $input.

require_once 'system.php';
require_once 'unbound.inc';

const BY_HAND = true;

/** Returns the indexes of the rows with the name of $wanted, and fails if there are none. */
function standin_find(string $section, array $wanted): array
{
    $isNamed = fn ($row) => is_array($row) && [$row['host'], $row['domain']] === [$wanted['host'], $wanted['domain']];
    return array_keys(array_filter($GLOBALS['config'][$section]['hosts'] ?? [], $isNamed))
        ?: throw new Exception("{$section} has no row for host '{$wanted['host']}' in domain '{$wanted['domain']}'");
}

/** Writes the files that the daemons read, as Apply Changes does. */
function standin_generate(string $section): void
{
    global $config, $g;
    if ($section === 'unbound') {
        $options = base64_decode($config['unbound']['custom_options'] ?? '');
        file_put_contents("{$g['unbound_chroot_path']}/unbound.conf", strtr(file_get_contents(ROOT . '/unbound.template'),
            ['@CUSTOM@' => $options === '' ? '' : "# Unbound custom options\n{$options}\n"]));
        $GLOBALS['nooutifs'] = true; // The strictout option then acts as if the outgoing interfaces were down.
        unbound_add_host_entries();
    }
    $forwarding = isset($config['dnsmasq']['enable']);
    if ($section === 'dnsmasq' || !$forwarding) {
        $line = fn ($entry) => $entry['ipaddr']
            . ($entry['name'] === 'localhost' ? "\tlocalhost {$entry['fqdn']}\n" : "\t{$entry['fqdn']} {$entry['name']}\n");
        $entries = system_hosts_entries($config[$forwarding ? 'dnsmasq' : 'unbound']);
        file_put_contents("{$g['etc_path']}/hosts", array_map($line, $entries));
        system_dhcpleases_configure();
    }
}

[, $section, $json] = $argv;
$input = json_decode($json, true);
eval(stream_get_contents(STDIN));
