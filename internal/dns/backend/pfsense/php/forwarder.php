<?php
// The DNS Forwarder. dnsmasq serves /etc/hosts, and reads it again on SIGHUP.

function portico_pid_file(string $daemon): string
{
    return "{$GLOBALS['g']['varrun_path']}/{$daemon}.pid";
}

/** Writes /etc/hosts as system_hosts_generate() would. That function also reloads unbound, which empties its cache. */
function portico_write_etc_hosts(string $section): void
{
    $text = '';
    foreach (portico_host_entries($section) as $host) {
        $names = $host['name'] === 'localhost' ? [$host['name'], $host['fqdn']] : [$host['fqdn'], $host['name']];
        $text .= $host['ipaddr'] . "\t" . implode(' ', $names) . "\n";
    }
    portico_write_file("{$GLOBALS['g']['etc_path']}/hosts", $text);
}

class PorticoForwarder implements PorticoService
{
    public function section(): string
    {
        return 'dnsmasq';
    }

    public function requireRunning(): void
    {
        if (!isvalidpid(portico_pid_file('dnsmasq'))) {
            throw new PorticoFailure('NotServed', 'the DNS Forwarder is enabled but not running: start it under Status > Services');
        }
    }

    public function reserved(array $focus): array
    {
        $reserved = array_map(fn () => 'it is the name of a DHCP lease', $this->hostsFile()['leases']);
        // The options are plain text in 2.6, and base64 later.
        $options = portico_text($GLOBALS['config']['dnsmasq'], 'custom_options');
        preg_match_all('/(?<!\S)(address|host-record|cname|interface-name|dynamic-host)=(\S+)/',
            $options . "\n" . base64_decode($options), $matches, PREG_SET_ORDER);
        foreach ($matches as [, $option, $value]) {
            $fields = preg_split('/[,\/]/', $value, -1, PREG_SPLIT_NO_EMPTY);
            $names = array_filter($fields, fn ($field) => portico_address($field) === '' && !preg_match('/^\d+$/', $field));
            // These options end in what the names point to.
            $defined = in_array($option, ['address', 'host-record'], true) ? $names : array_slice($names, 0, -1);
            $reserved += array_fill_keys(array_map('portico_key', $defined), "the DNS Forwarder's custom options define it");
        }
        return $reserved;
    }

    public function objection(): string
    {
        return ''; // dnsmasq skips a line that it dislikes.
    }

    public function unserved(array $saved): array
    {
        $written = $this->hostsFile()['static'];
        // The Forwarder need not listen on localhost. Then the file is all that can be checked.
        $canAsk = $saved && $this->ask('localhost.', 4) !== null;
        $unserved = [];
        foreach ($saved as $name => $addresses) {
            $served = $written[$name] ?? [];
            $differs = array_diff_key($addresses, $served) || (substr_count($name, '.') > 1 && $served != $addresses);
            foreach ($canAsk && !$differs ? [4, 16] : [] as $size) {
                $expected = array_filter($served, fn ($address) => strlen(inet_pton($address)) === $size, ARRAY_FILTER_USE_KEY);
                // An answer with more addresses than this may be cut short.
                if ($canAsk && $expected && count($expected) <= 8) {
                    $answer = $this->ask($name, $size);
                    $differs = $differs || $answer != $expected;
                    $canAsk = $answer !== null; // Waiting for each name in turn would outlast the call.
                }
            }
            if ($differs) {
                $unserved[] = $name;
            }
        }
        return $unserved;
    }

    public function serve(array $ours): void
    {
        // The lease watcher appends to the file from the size that it had at its start, so it has to start anew.
        $hadLeases = (bool) $this->hostsFile()['leases'];
        $watcher = portico_pid_file('dhcpleases');
        if (is_file($watcher)) {
            sigkillbypid($watcher, 'TERM', 2);
            @unlink($watcher);
        }
        try {
            portico_write_etc_hosts('dnsmasq');
        } finally {
            system_dhcpleases_configure();
        }
        for ($tries = 20; $hadLeases && $tries > 0 && !$this->hostsFile()['leases']; $tries--) {
            usleep(100000);
        }
        if (sigkillbypid(portico_pid_file('dnsmasq'), 'HUP') != 0) {
            throw new PorticoFailure('NotServed', 'the change is saved, but dnsmasq could not be told to read it: check Status > Services');
        }
        $this->ask('localhost.', 4); // A query can overtake the signal, but the one after it cannot.
    }

    /** Returns the set of addresses of each name in /etc/hosts, apart for pfSense's lines and the lease watcher's. */
    private function hostsFile(): array
    {
        $parts = ['static' => [], 'leases' => []];
        $part = 'static';
        foreach (portico_lines("{$GLOBALS['g']['etc_path']}/hosts") as $line) {
            $part = preg_match('/#.*dhcpd?\.?leases/', $line) ? 'leases' : $part;
            $words = preg_split('/\s+/', explode('#', $line)[0], -1, PREG_SPLIT_NO_EMPTY);
            $address = portico_address($words[0] ?? '');
            foreach ($address === '' ? [] : array_slice($words, 1) as $name) {
                $parts[$part][portico_key($name)][$address] = true;
            }
        }
        return $parts;
    }

    /** Asks dnsmasq for a name's addresses of $size bytes. Returns their set, or null if there is no answer. */
    private function ask(string $name, int $size): ?array
    {
        $port = (int) portico_text($GLOBALS['config']['dnsmasq'], 'port') ?: 53;
        $labels = array_map(fn ($label) => chr(strlen($label)) . $label, explode('.', $name));
        $query = pack('n6', random_int(0, 0xffff), 0x0100, 1, 0, 0, 0) . implode('', $labels) . pack('n2', $size === 4 ? 1 : 28, 1);
        $socket = @stream_socket_client("udp://127.0.0.1:{$port}");
        if ($socket === false) {
            return null;
        }
        stream_set_timeout($socket, 2);
        $tries = 3; // A busy dnsmasq may miss one query.
        do {
            $reply = @fwrite($socket, $query) ? (string) @fread($socket, 4096) : '';
        } while ($reply === '' && --$tries > 0 && stream_get_meta_data($socket)['timed_out']);
        fclose($socket);
        if (strlen($reply) < strlen($query)) {
            return null;
        }
        // Each answer from the hosts file is a pointer to the name and ten more bytes, then the address.
        $addresses = [];
        for ($offset = strlen($query) + 12; $offset + $size <= strlen($reply); $offset += 12 + $size) {
            $addresses[inet_ntop(substr($reply, $offset, $size))] = true;
        }
        return $addresses;
    }
}
