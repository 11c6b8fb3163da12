<?php
// The stand-in's haproxy package. It orders a configuration as the real one does, and runs the real HAProxy on it.
// Every bind becomes a socket in a folder, and every server a listener that answers with its own name and address.

const STANDIN_ACLS = [
    'custom' => ['', '%s'],
    'source_ip' => ['', 'src %s'],
    'host_matches' => ['http', 'hdr(host) -i %s'],
    'path_starts_with' => ['http', 'path_beg -i %s'],
    'ssl_sni_matches' => ['https', 'req.ssl_sni -i %s'],
    'ssl_sni_regex' => ['https', 'req.ssl_sni -m reg -i %s'],
];

function standin_haproxy_rows($parent, string $table): array
{
    return array_filter(is_array($parent[$table] ?? null) ? $parent[$table]['item'] ?? [] : [], 'is_array');
}

function standin_haproxy_socket(string $name): string
{
    return 'unix@' . file_get_contents(ROOT . '/haproxy/sockets') . '/' . strtr($name, ':', '_');
}

function get_frontend_bindips($frontend): array
{
    $addresses = ['lan_ipv4' => '192.0.2.1', 'lan_ipv6' => '2001:db8::1', 'wan_ipv4' => '198.51.100.1', 'any_ipv4' => '0.0.0.0', 'localhost_ipv4' => '127.0.0.1'];
    return array_map(fn ($bind) => [
        'addr' => $addresses[$bind['extaddr'] ?? ''] ?? $bind['extaddr_custom'] ?? '',
        'port' => $bind['extaddr_port'] ?? '',
        'extaddr_ssl' => $bind['extaddr_ssl'] ?? '',
    ], standin_haproxy_rows($frontend, 'a_extaddr'));
}

/** Returns the section of one primary. Of its shared frontends, only the ACLs, the actions and the default backend count. */
function standin_haproxy_frontend(array $primary, array $members, array &$used): string
{
    $type = $primary['type'] ?? '';
    $mode = $type === 'https' ? 'tcp' : $type;
    $head = ['frontend ' . ($primary['name'] ?? '') . (count($members) > 1 ? '-merged' : ''), "mode {$mode}"];
    foreach (get_frontend_bindips($primary) as $bind) {
        $head[] = 'bind ' . standin_haproxy_socket("{$bind['addr']}:{$bind['port']}") . ($bind['extaddr_ssl'] === 'yes' ? ' ssl crt ' . ROOT . '/haproxy/server.pem' : '');
    }
    $head[] = base64_decode($primary['advanced'] ?? '');
    $acls = $waiting = $actions = $routes = $defaults = [];
    foreach ($members as $member) {
        $negated = [];
        foreach (standin_haproxy_rows($member, 'ha_acls') as $acl) {
            [$only, $syntax] = STANDIN_ACLS[$acl['expression'] ?? ''] ?? ['nowhere', ''];
            if ($only === '' || $only === $type) {
                $acls[] = "acl {$acl['name']} " . sprintf($syntax, $acl['value'] ?? '');
                $negated[$acl['name']] = ($acl['not'] ?? '') === 'yes';
                $waiting = $only === 'https' ? ['tcp-request inspect-delay 5s', 'tcp-request content accept if { req.ssl_hello_type 1 }'] : $waiting;
            }
        }
        $pool = empty($member['backend_serverpool']) ? [] : [['action' => 'use_backend', 'use_backendbackend' => $member['backend_serverpool']]];
        foreach ([...standin_haproxy_rows($member, 'a_actionitems'), ...$pool] as $action) {
            $names = array_map(fn ($name) => (empty($negated[$name]) ? '' : '!') . $name, explode(' ', $action['acl'] ?? ''));
            $condition = empty($action['acl']) ? '' : ' if ' . implode(' ', $names);
            if ($action['action'] !== 'use_backend') {
                $actions[] = ($action['action'] === 'custom' ? $action['customcustomaction'] : strtr($action['action'], '_', ' ')) . $condition;
                continue;
            }
            $backend = "{$action['use_backendbackend']}_ipvANY";
            $used[$backend] ??= [$action['use_backendbackend'], $mode]; // Its first user decides its mode.
            if ($condition === '') {
                $defaults[] = "default_backend {$backend}";
            } else {
                $routes[] = "use_backend {$backend}{$condition}";
            }
        }
    }
    return implode("\n\t", [...$head, ...array_unique($acls), ...$waiting, ...$actions, ...$routes, ...$defaults]) . "\n";
}

function standin_haproxy_backend(string $section, string $mode, array $pool): string
{
    $lines = ["backend {$section}", "mode {$mode}", 'balance ' . (($pool['balance'] ?? '') ?: 'roundrobin'), base64_decode($pool['advanced_backend'] ?? '')];
    $listeners = '';
    foreach (standin_haproxy_rows($pool, 'ha_servers') as $server) {
        $answer = "{$pool['name']} {$server['address']}:{$server['port']}";
        $name = substr(md5("{$section} {$server['name']} {$answer}"), 0, 12);
        $lines[] = "server {$server['name']} " . standin_haproxy_socket($name) . ' ' . ($server['advanced'] ?? '');
        $listeners .= "frontend server-{$name}\n\tmode http\n\tbind " . standin_haproxy_socket($name) . ($mode === 'tcp' ? ' ssl crt ' . ROOT . '/haproxy/server.pem' : '')
            . "\n\thttp-request return status 200 content-type text/plain string \"{$answer}\"\n";
    }
    return implode("\n\t", $lines) . "\n" . $listeners;
}

function standin_haproxy_config(): string
{
    $package = $GLOBALS['config']['installedpackages']['haproxy'];
    $frontends = array_column(standin_haproxy_rows($package, 'ha_backends'), null, 'name');
    $members = $used = [];
    foreach ($frontends as $frontend) {
        if (($frontend['status'] ?? '') === 'active') {
            $members[($frontend['secondary'] ?? '') === 'yes' ? $frontend['primary_frontend'] : $frontend['name']][] = $frontend;
        }
    }
    $text = "global\n\tnbthread 1\n\tmaxconn 100\n\thard-stop-after 2s\n\tstats socket " . standin_haproxy_socket('admin') . " level admin expose-fd listeners\n"
        . "defaults\n\ttimeout client 30s\n\ttimeout connect 30s\n\ttimeout server 30s\n";
    foreach ($members as $name => $shared) {
        $text .= standin_haproxy_frontend($frontends[$name] ?? [], $shared, $used);
    }
    $pools = array_column(standin_haproxy_rows($package, 'ha_pools'), null, 'name');
    foreach ($used as $section => [$name, $mode]) {
        $text .= isset($pools[$name]) ? standin_haproxy_backend($section, $mode, $pools[$name]) : '';
    }
    return $text;
}

function haproxy_is_running(): bool
{
    return isvalidpid(ROOT . '/run/haproxy.pid');
}

function haproxy_check_and_run(&$messages, $reload)
{
    $run = function (string $file, string $arguments) use (&$messages): bool {
        file_put_contents($file, standin_haproxy_config());
        exec('haproxy -f ' . escapeshellarg($file) . " {$arguments} 2>&1 </dev/null", $output, $status);
        $messages = implode(array_map(fn ($line) => '<br/>' . htmlspecialchars($line) . "\n", $output));
        return $status === 0;
    };
    // The real package leaves such traces in $config too.
    $GLOBALS['config']['installedpackages']['haproxy']['email_mailers']['item'] ??= [];
    $valid = $run(ROOT . '/haproxy/test.cfg', '-c -V');
    if (!$valid || !$reload) {
        return $valid;
    }
    if (getenv('PFSENSE_BROKEN')) {
        $messages = '<br/>[ALERT] (1) : Cannot fork.';
        return false;
    }
    $pidFile = ROOT . '/run/haproxy.pid';
    $handOver = '-x ' . escapeshellarg(substr(standin_haproxy_socket('admin'), strlen('unix@')));
    $earlier = haproxy_is_running() ? "{$handOver} -sf " . (int) file_get_contents($pidFile) : '';
    $started = $run(ROOT . '/haproxy/haproxy.cfg', '-D -p ' . escapeshellarg("{$pidFile}.new") . " {$earlier}");
    if ($started) {
        rename("{$pidFile}.new", $pidFile);
        standin_event(defined('BY_HAND') ? 'by hand' : 'haproxy');
    }
    return $started;
}
