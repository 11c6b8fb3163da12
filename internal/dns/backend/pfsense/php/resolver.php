<?php
// The DNS Resolver. Changes go in through unbound-control, so that unbound keeps running and keeps its cache.

class PorticoResolver implements PorticoService
{
    // Larger files are block lists. Their names are looked up when one is to be written, but not reported.
    private const MAX_REPORTED_FILE = 1 << 20;
    private const DRAFT = '/portico';

    private string $folder;
    private string $hostsFile;
    // What unbound-checkconf said of each draft. It reads every included block list, so none is checked twice.
    private array $complaints = [];

    public function __construct()
    {
        $this->folder = $GLOBALS['g']['unbound_chroot_path'];
        $this->hostsFile = "{$this->folder}/host_entries.conf";
    }

    public function section(): string
    {
        return 'unbound';
    }

    public function requireRunning(): void
    {
        $complaint = portico_unbound_complaint($this->control('status'));
        if ($complaint !== '') {
            throw new PorticoFailure('NotServed', "the DNS Resolver is enabled but not running: start it under Status > Services ({$complaint})");
        }
    }

    public function reserved(array $focus): array
    {
        $reserved = [];
        foreach (portico_unbound_records(explode("\n", $this->customOptions())) as [$name]) {
            $reserved[$name] = "the DNS Resolver's custom options define it";
        }
        foreach ($this->otherFiles() as $path) {
            $reportAll = filesize($path) <= self::MAX_REPORTED_FILE;
            $reason = strpos(substr($path, strlen($this->folder)), 'leases') !== false
                ? 'it is the name of a DHCP lease'
                : "the DNS Resolver also has it from {$path}";
            foreach ($reportAll || $focus ? portico_unbound_records(portico_lines($path)) : [] as [$name]) {
                if ($reportAll || isset($focus[$name])) {
                    $reserved[$name] ??= $reason;
                }
            }
        }
        return $reserved;
    }

    public function objection(): string
    {
        return $this->draft()['objection'];
    }

    public function unserved(array $saved): array
    {
        if (!$saved) {
            return [];
        }
        // The file counts too: it is what unbound will serve after its next reload.
        $sources = [portico_unbound_hosts($this->hostsText()), $this->served($saved)];
        $unserved = [];
        foreach ($saved as $name => $addresses) {
            foreach ($sources as $records) {
                $found = preg_filter('/^\S+ (A|AAAA) /', '', array_keys($records[$name] ?? []));
                if (array_fill_keys($found, true) != $addresses) {
                    $unserved[$name] = true;
                }
            }
        }
        return array_diff(array_keys($unserved), $unserved ? array_keys($this->reserved($unserved)) : []);
    }

    public function serve(array $ours): void
    {
        ['text' => $text, 'objection' => $objection] = $this->draft();
        if ($objection !== '') {
            throw new PorticoFailure('NotServed', "the saved settings cannot be served: {$objection}");
        }
        $oldText = $this->hostsText();
        // When the system domain is a redirect zone, each host in it is a zone of its own.
        [$oldZones, $zones] = [portico_unbound_zones($oldText), portico_unbound_zones($text)];
        $addedZones = array_diff_assoc($zones, $oldZones) + array_intersect_key(preg_grep('/^redirect$/', $zones), $ours);
        $removedZones = array_diff_key(preg_grep('/^redirect$/', $oldZones), $zones);
        [$cleared, $added] = $this->differences(
            portico_unbound_hosts($oldText), portico_unbound_hosts($text), $ours, array_diff_assoc($zones, $oldZones) + $removedZones);

        $this->batch('local_datas_remove', $cleared);
        $this->batch('local_zones_remove', array_keys($removedZones));
        $this->batch('local_zones', array_map(fn ($zone, $type) => "{$zone} {$type}", array_keys($addedZones), $addedZones));
        $this->batch('local_datas', $added);

        // The file comes last, so that after a failure it still shows the next run what has to go.
        // A reload can come at any moment, and must never find half of it.
        portico_write_file("{$this->hostsFile}.portico", $text);
        if (!rename("{$this->hostsFile}.portico", $this->hostsFile)) {
            throw new PorticoFailure('NotServed', "cannot replace {$this->hostsFile}");
        }
        // The firewall's own lookups try /etc/hosts first. Restarting its lease watcher would reload unbound.
        // A Forwarder that was switched off serves that file until this is applied.
        $forwards = isset(portico_element($GLOBALS['config'], 'dnsmasq')['enable']) || isvalidpid(portico_pid_file('dnsmasq'));
        if (!$forwards && !is_file(portico_pid_file('dhcpleases'))) {
            portico_write_etc_hosts('unbound');
        }
    }

    /**
     * Returns the names to clear and the records to add. unbound can only clear a whole name,
     * so whatever else it serves there, such as a lease's PTR record, is added again.
     */
    private function differences(array $old, array $new, array $ours, array $rezoned): array
    {
        $isOurs = function (string $key) use ($ours): bool {
            [$name, $type, $value] = explode(' ', "{$key}  ");
            return isset($ours[$type === 'PTR' ? $value : $name]);
        };
        $names = $ours + $rezoned + array_filter($old + $new,
            fn ($records, $name) => ($old[$name] ?? []) != ($new[$name] ?? []) || array_filter(array_keys($records), $isOurs),
            ARRAY_FILTER_USE_BOTH);
        $served = $this->served($names, $isOurs);
        $names += $served;
        $others = [];
        foreach ($this->otherFiles() as $path) {
            foreach (portico_unbound_records(portico_lines($path)) as [$name, $key]) {
                if (isset($names[$name])) {
                    $others[$key] = true;
                }
            }
        }
        $cleared = $added = [];
        foreach (array_keys($names) as $name) {
            [$live, $wanted] = [$served[$name] ?? [], $new[$name] ?? []];
            $stale = array_filter(array_diff_key($live, $wanted, $others),
                fn ($key) => isset($old[$name][$key]) || $isOurs($key), ARRAY_FILTER_USE_KEY);
            if ($stale || isset($rezoned[$name])) {
                $cleared[] = $name;
                array_push($added, ...array_values(array_diff_key($live, $stale)));
            }
            array_push($added, ...array_keys(array_diff_key($wanted, $live)));
        }
        return [$cleared, $added];
    }

    /** Returns, by name and then by key, the text of each live record at these names, or at any where $also picks one. */
    private function served(array $names, ?callable $also = null): array
    {
        $served = $picked = [];
        $listing = $this->control('list_local_data');
        foreach ($listing as $line) {
            [$name, $key] = portico_unbound_record(preg_split('/\s+/', $line));
            if (isset($names[$name])) {
                $served[$name][$key === '' ? "\t" . md5($line) : $key] = $line;
            } elseif ($also && $also($key)) {
                $picked[$name] = true;
            }
        }
        if ($listing->getReturn() !== 0) {
            throw new PorticoFailure('NotServed', 'unbound-control cannot list what the DNS Resolver serves: check Status > Services');
        }
        return $picked ? $this->served($names + $picked) : $served;
    }

    /** Has pfSense generate the hosts file beside the real one, and unbound-checkconf judge it. */
    private function draft(): array
    {
        require_once 'unbound.inc';
        $draft = $this->folder . self::DRAFT;
        $settings = str_replace($this->hostsFile, "{$draft}/host_entries.conf", file_get_contents("{$this->folder}/unbound.conf"), $count);
        if ($count === 0) {
            throw new PorticoFailure('BadReply', "unbound.conf does not include {$this->hostsFile}; Portico supports pfSense CE 2.6 to 2.8");
        }
        // Custom options that are saved but not yet applied must agree with the names too.
        $settings = preg_replace_callback('/(?:^# Unbound custom options\n.*?)?(?=^###\n# Remote Control Config)/ms',
            fn () => $this->customOptions() . "\n", $settings, 1);
        // The check would run the Python module, and that of pfBlockerNG loads every block list and deletes its cache.
        $settings = preg_replace_callback('/module-config:\s*("[^"]*"|\'[^\']*\')/', fn ($match) => preg_replace('/\bpython\s+/', '', $match[0]), $settings);
        // pfSense sets this only on a full restart. Without it the zone that enforces "strict outgoing" would be lost.
        $GLOBALS['nooutifs'] = isset(portico_unbound_zones($this->hostsText())['.']);
        portico_set_rows('unbound', portico_list($GLOBALS['config'], 'unbound', 'hosts'));
        try {
            unbound_add_host_entries(self::DRAFT);
            portico_write_file("{$draft}/unbound.conf", $settings);
            $text = file_get_contents("{$draft}/host_entries.conf");
            $complaint = $this->complaints[hash('sha256', $settings . $text)]
                ??= portico_unbound_complaint(portico_unbound_tool($this->folder, ['unbound-checkconf', "{$draft}/unbound.conf"]));
            return [
                'text' => $text,
                'objection' => $complaint === '' ? '' : "unbound would not start ({$complaint}); check the DNS Resolver's zones and host overrides",
            ];
        } finally {
            array_map('unlink', glob("{$draft}/*"));
            rmdir($draft);
        }
    }

    private function batch(string $command, array $lines): void
    {
        $complaint = $lines ? portico_unbound_complaint($this->control($command, $lines)) : '';
        if ($complaint !== '') {
            throw new PorticoFailure('NotServed', "the change is saved, but unbound-control {$command} failed: {$complaint}");
        }
    }

    private function control(string $command, array $input = []): Generator
    {
        return portico_unbound_tool($this->folder, ['unbound-control', '-c', "{$this->folder}/unbound.conf", $command], $input);
    }

    private function otherFiles(): array
    {
        return array_diff(portico_unbound_files("{$this->folder}/unbound.conf", $this->folder), [$this->hostsFile]);
    }

    private function hostsText(): string
    {
        return implode('', iterator_to_array(portico_lines($this->hostsFile)));
    }

    private function customOptions(): string
    {
        return base64_decode(portico_text($GLOBALS['config']['unbound'], 'custom_options'));
    }
}
