<?php

class PorticoHAProxy extends PorticoPackage
{
    public function paths(): array
    {
        // The package really keeps its frontends in ha_backends.
        return ['frontend' => ['haproxy', 'ha_backends', 'item'], 'backend' => ['haproxy', 'ha_pools', 'item']];
    }

    public function load(): void
    {
        $this->requireInstalled('haproxy/haproxy.inc', 'haproxy');
        if (!isset($this->settings()['enable'])) {
            throw new PorticoFailure('ServiceDisabled', 'HAProxy is switched off: enable it under Services > HAProxy > Settings');
        }
    }

    public function subsystems(): array
    {
        return ['haproxy.conf' => 'HAProxy'];
    }

    /** The package renders only the backends that a frontend uses, so a changed one gets a frontend for the check. */
    public function objection(array $changes): string
    {
        $lists = $this->rows();
        foreach ($changes as $number => $change) {
            if ($change['listens'] && ($clash = $this->clash($change['name'], $lists['frontend'])) !== '') {
                return $clash;
            }
            if ($change['usedAs'] !== '') {
                $lists['frontend'][] = [
                    'name' => "portico-check-{$number}", 'status' => 'active', 'type' => $change['usedAs'], 'backend_serverpool' => $change['name'],
                    'a_extaddr' => ['item' => [['extaddr' => 'localhost_ipv4', 'extaddr_port' => '1']]],
                ];
            }
        }
        $this->put($lists);
        return $this->run(false, "HAProxy's check fails");
    }

    /**
     * The package carries each server's state over a reload, and the port in that state beats the configured one.
     * So the running HAProxy gets the new ports first. One that was stopped starts from an older state, and gets them afterwards.
     */
    public function reload(): string
    {
        $this->setPorts();
        $cause = $this->run(true, 'HAProxy does not start with it');
        if ($cause === '') {
            $this->setPorts();
        }
        return $cause ?: $this->portFault();
    }

    public function repair(): string
    {
        return parent::repair() ?: $this->portFault();
    }

    /** The check opens no socket, so only a start shows that a primary frontend's port is taken. Other causes are no group's fault. */
    public function blamedGroups(array $groups, string $cause): array
    {
        $listening = array_filter($groups, fn ($group) => array_filter(array_column($group['changes'], 'listens')) !== []);
        $isNamed = fn ($name) => preg_match('/frontend ' . preg_quote($name, '/') . '(-merged)?:/', $cause) === 1;
        $named = array_filter($listening, fn ($group) => array_filter(array_column($group['changes'], 'name'), $isNamed) !== []);
        return array_keys($named ?: (preg_match('/\bbind/i', $cause) ? $listening : []));
    }

    public function outage(): string
    {
        $active = array_filter($this->rows()['frontend'], fn ($row) => portico_text($row, 'status') === 'active');
        // With carpdev, the package itself stops HAProxy on a backup.
        return $active === [] || isset($this->settings()['carpdev']) || haproxy_is_running()
            ? '' : 'HAProxy is not running: start it under Status > Services';
    }

    public function binds(string $kind, array $row): array
    {
        if ($kind !== 'frontend' || portico_text($row, 'secondary') === 'yes' || portico_list($row, 'a_extaddr', 'item') === []) {
            return [];
        }
        $text = fn ($bind) => (strpos((string) $bind['addr'], ':') === false ? $bind['addr'] : "[{$bind['addr']}]") . ":{$bind['port']}";
        return array_values(array_map($text, get_frontend_bindips($row)));
    }

    /** HAProxy starts with two frontends on one address and port, and each then gets some of the other's requests. */
    private function clash(string $name, array $frontends): string
    {
        $binds = [];
        foreach ($frontends as $row) {
            $binds[portico_text($row, 'name')] = portico_text($row, 'status') === 'active' ? $this->binds('frontend', $row) : [];
        }
        foreach (array_diff_key($binds, [$name => true]) as $other => $taken) {
            foreach (array_intersect($binds[$name], $taken) as $bind) {
                return "the frontend {$other} listens on {$bind} already; choose another port, or make {$name} a shared frontend";
            }
        }
        return '';
    }

    /** Returns, by "backend/server", each server of a marked backend that HAProxy runs with another port than the saved one. */
    private function stalePorts(): array
    {
        $saved = [];
        foreach ($this->rows()['backend'] as $row) {
            foreach (strpos(portico_text($row, 'descr'), 'portico/') === 0 ? portico_list($row, 'ha_servers', 'item') : [] as $server) {
                $saved[portico_text($row, 'name') . '/' . portico_text($server, 'name')] = portico_text($server, 'port');
            }
        }
        $stale = [];
        foreach ($saved && haproxy_is_running() ? haproxy_socket_command('show servers state') : [] as $line) {
            [1 => $backend, 3 => $server, 4 => $address, 18 => $live] = explode(' ', trim((string) $line)) + array_fill(0, 19, '');
            $port = $saved[preg_replace('/_ipv(ANY|4|6)$/', '', $backend) . "/{$server}"] ?? '';
            if (preg_match('/^[1-9]\d*$/D', $port) && $live !== '' && $live !== $port && filter_var($address, FILTER_VALIDATE_IP)) {
                $stale["{$backend}/{$server}"] = ['address' => $address, 'live' => $live, 'port' => $port];
            }
        }
        return $stale;
    }

    private function setPorts(): void
    {
        foreach ($this->stalePorts() as $server => ['address' => $address, 'port' => $port]) {
            haproxy_socket_command("set server {$server} addr {$address} port {$port}");
        }
    }

    private function portFault(): string
    {
        $stale = $this->stalePorts();
        $server = array_key_first($stale);
        return $stale ? "HAProxy still sends to the port {$stale[$server]['live']} of {$server}, in place of {$stale[$server]['port']}" : '';
    }

    private function settings(): array
    {
        return portico_element($GLOBALS['config'], 'installedpackages', 'haproxy');
    }

    private function run(bool $reload, string $failure): string
    {
        $messages = '';
        $GLOBALS['haproxy_run_message'] = '';
        try {
            if (haproxy_check_and_run($messages, $reload)) {
                return '';
            }
        } catch (Error $error) {
            return "{$failure}: the package cannot render it ({$error->getMessage()})";
        }
        // The messages are HTML. Warnings are left out: they are about other people's frontends too.
        $lines = explode("\n", html_entity_decode(strip_tags(str_replace('<br/>', "\n", (string) $messages)), ENT_QUOTES));
        $alerts = preg_grep('/Error\(s\) found|Fatal errors found|failed to start/', preg_grep('/\[ALERT\]/', $lines) ?: $lines, PREG_GREP_INVERT);
        $plain = preg_replace(['/\[ALERT\][^:]*: *(config *: *)?/', '/(parsing )?\[[^]]*haproxy\.cfg:\d+\] *:? */', '/\.$/'], '', array_map('trim', $alerts));
        return "{$failure}: " . implode('; ', array_slice(array_unique(array_filter($plain)), 0, 2));
    }
}
