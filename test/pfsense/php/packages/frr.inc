<?php
// The stand-in's frr package. It writes BGP's share of frr.conf as the real one does. No daemon runs.

define('PKG_FRR_CONFIG_BASE', ROOT . '/frr');

function frr_generate_config(): void
{
    if (getenv('PFSENSE_BROKEN')) {
        return;
    }
    $packages = $GLOBALS['config']['installedpackages'];
    $neighbors = array_filter(($packages['frrbgpneighbors'] ?? '') === '' ? [] : $packages['frrbgpneighbors']['config'] ?? [], 'is_array');
    $isAddress = fn ($peer) => filter_var($peer, FILTER_VALIDATE_IP) !== false;
    $text = "frr defaults traditional\nrouter bgp {$packages['frrbgp']['config'][0]['asnum']}\n";
    $families = ['ipv4' => '', 'ipv6' => ''];
    foreach ($neighbors as $neighbor) {
        $peer = $neighbor['peer'];
        $group = $neighbor['peergroup'] ?? '';
        $settings = array_filter([
            'peer-group' => !$isAddress($peer) ? ' ' : (in_array($group, array_column($neighbors, 'peer'), true) ? $group : ''),
            'remote-as' => $neighbor['asnum'] ?? '',
            'description' => substr($neighbor['descr'] ?? '', 0, 80),
            'password' => in_array(strtok($neighbor['password_type'] ?? '', '-'), ['frr', 'both'], true) ? $neighbor['password'] ?? '' : '',
            'ebgp-multihop' => $neighbor['ebgpmultihop'] ?? '',
            'bfd' => empty($neighbor['bfdenable']) ? '' : ' ',
        ]);
        foreach ($settings as $setting => $value) {
            $text .= rtrim(" neighbor {$peer} {$setting} {$value}") . "\n";
        }
        if ($isAddress($peer)) {
            $families[str_contains($peer, ':') ? 'ipv6' : 'ipv4'] .= "  neighbor {$peer} activate\n"
                . (($neighbor['sendcommunity'] ?? '') === 'disabled' ? "  no neighbor {$peer} send-community\n" : '');
        }
    }
    foreach (array_filter($families) as $family => $lines) {
        $text .= " address-family {$family} unicast\n{$lines} exit-address-family\n";
    }
    file_put_contents(PKG_FRR_CONFIG_BASE . '/frr.conf', $text);
    standin_event(defined('BY_HAND') ? 'by hand' : 'frr');
}
