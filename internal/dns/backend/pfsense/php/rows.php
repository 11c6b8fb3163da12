<?php
// The rows of a host list, and the names and addresses in them.

function portico_key(string $name): string
{
    return strtolower(rtrim($name, '.')) . '.';
}

function portico_name(string $key): string
{
    return substr($key, 0, -1);
}

/** Returns the one spelling of an address, or "" for other text. */
function portico_address(string $text): string
{
    return filter_var($text, FILTER_VALIDATE_IP) === false ? '' : inet_ntop(inet_pton($text));
}

/** Returns the name of a row or of an alias. */
function portico_row_key(array $row): string
{
    $host = portico_text($row, 'host');
    return portico_key(($host === '' ? '' : "{$host}.") . portico_text($row, 'domain'));
}

function portico_aliases(array $row): array
{
    // The form can leave an alias with nothing filled in.
    return array_values(array_filter(portico_list($row, 'aliases', 'item'), fn ($alias) => portico_row_key($alias) !== '.'));
}

function portico_without_alias(array $row, string $key): array
{
    $staying = array_values(array_filter(portico_list($row, 'aliases', 'item'), fn ($alias) => portico_row_key($alias) !== $key));
    return array_replace($row, ['aliases' => $staying ? ['item' => $staying] : '']);
}

function portico_hash(array $row): string
{
    return substr(hash('sha256', serialize($row)), 0, 16);
}

function portico_describe_row(array $row): array
{
    return [
        'name' => portico_name(portico_row_key($row)),
        'ip' => portico_text($row, 'ip'),
        'descr' => portico_text($row, 'descr'),
        'aliases' => array_map(
            fn ($alias) => ['name' => portico_name(portico_row_key($alias)), 'descr' => portico_text($alias, 'description')],
            portico_aliases($row)),
        'hash' => portico_hash($row),
    ];
}

/** Returns for each name the indexes of the rows that give it, as their own or as an alias. */
function portico_givers(array $rows): array
{
    $givers = [];
    foreach ($rows as $index => $row) {
        foreach (array_unique(array_map('portico_row_key', [$row, ...portico_aliases($row)])) as $key) {
            $givers[$key][] = $index;
        }
    }
    return $givers;
}

function portico_marked_names(array $rows): array
{
    $marked = array_filter($rows, fn ($row) => strpos(portico_text($row, 'descr'), 'portico/v1 ') === 0);
    return array_fill_keys(array_map('portico_row_key', $marked), true);
}

/** Returns the list after the edits. Other rows, and the other fields of an updated one, are passed through. */
function portico_edited_rows(array $rows, array $edits): array
{
    $added = [];
    foreach ($edits as $edit) {
        foreach ($edit['updates'] ?? [] as $update) {
            $index = $edit['indexes'][$update['position']];
            $rows[$index] = array_replace($rows[$index], ['ip' => $update['ip'], 'descr' => $update['descr']]);
        }
        foreach ($edit['removals'] ?? [] as $position) {
            unset($rows[$edit['indexes'][$position]]);
        }
        foreach ($edit['parents'] ?? [] as $position) {
            $index = $edit['indexes'][$position];
            $rows[$index] = portico_without_alias($rows[$index], portico_key($edit['name']));
        }
        foreach ($edit['additions'] ?? [] as $addition) {
            $added[] = portico_split($edit['name']) + ['ip' => $addition['ip'], 'descr' => $addition['descr'], 'aliases' => ''];
        }
    }
    return array_merge($rows, $added);
}

/** Splits a name as the form wants it: the host is one label, or empty for the system domain itself. */
function portico_split(string $name): array
{
    $systemDomain = $GLOBALS['config']['system']['domain'];
    $isApex = portico_key($name) === portico_key($systemDomain) || strpos($name, '.') === false;
    [$host, $domain] = $isApex ? ['', $name] : explode('.', $name, 2);
    // pfSense recognises its system domain only in the spelling that it has stored.
    return ['host' => $host, 'domain' => strcasecmp($domain, $systemDomain) === 0 ? $systemDomain : $domain];
}

function portico_set_rows(string $section, array $rows): void
{
    $GLOBALS['config'][$section]['hosts'] = $rows;
}
