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

    public function reload(): string
    {
        return $this->run(true, 'HAProxy does not start with it');
    }

    /** The check opens no socket, so only a start shows that a primary frontend's port is taken. */
    public function blamedGroups(array $groups, string $cause): array
    {
        $listening = array_filter($groups, fn ($group) => array_filter(array_column($group['changes'], 'listens')) !== []);
        $isNamed = fn ($name) => preg_match('/frontend ' . preg_quote($name, '/') . '(-merged)?:/', $cause) === 1;
        $named = array_filter($listening, fn ($group) => array_filter(array_column($group['changes'], 'name'), $isNamed) !== []);
        return array_keys($named ?: $listening);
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
