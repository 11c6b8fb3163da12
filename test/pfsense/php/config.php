<?php
// The stand-in's config.xml and its globals. The environment names the folder, the flavour and a fault to act out.

define('ROOT', getenv('PFSENSE_ROOT'));
define('FLAVOUR', getenv('PFSENSE_FLAVOUR'));
const LIST_TAGS = ['config', 'hosts', 'item', 'row', 'staticmap'];

error_reporting(E_ALL);
$g = ['unbound_chroot_path' => ROOT . '/unbound', 'varrun_path' => ROOT . '/run', 'etc_path' => ROOT . '/etc'];
$config = standin_load();

/** Adds a line to the log that the Firewall's counters read. */
function standin_event(string $event): void
{
    file_put_contents(ROOT . '/events', "[{$event}]\n", FILE_APPEND);
}

/** Returns the configuration, or -1 if the file is not XML. */
function standin_load()
{
    $xml = @simplexml_load_file(ROOT . '/config.xml');
    return $xml === false ? -1 : standin_decode($xml);
}

function standin_decode(SimpleXMLElement $element)
{
    if ($element->count() === 0) {
        return html_entity_decode(trim((string) $element, "\t\r\n"));
    }
    $children = [];
    foreach ($element->children() as $tag => $child) {
        $value = standin_decode($child);
        if (!in_array($tag, LIST_TAGS, true)) {
            $children[$tag] = $value;
        } elseif ($value !== '' || FLAVOUR === '2.6') {
            $children[$tag][] = $value;
        } else {
            $children[$tag] ??= [];
        }
    }
    return $children;
}

/** Like pfSense's writer, this lets through what it cannot read back: control characters, and accents outside CDATA. */
function standin_encode(string $tag, $value, string $indent): string
{
    if ($value === false) {
        return '';
    }
    if ($value === true || $value === [] || (!is_array($value) && (string) $value === '')) {
        return "{$indent}<{$tag}></{$tag}>\n";
    }
    if (!is_array($value)) {
        $text = htmlentities((string) $value);
        return "{$indent}<{$tag}>" . (str_starts_with($tag, 'descr') ? "<![CDATA[{$text}]]>" : $text) . "</{$tag}>\n";
    }
    $inner = '';
    foreach ($value as $key => $child) {
        foreach (is_array($child) && in_array($key, LIST_TAGS, true) ? $child : [$child] as $item) {
            $inner .= standin_encode((string) $key, $item, "{$indent}\t");
        }
    }
    return "{$indent}<{$tag}>\n{$inner}{$indent}</{$tag}>\n";
}

function standin_store(array $config): void
{
    file_put_contents(ROOT . '/config.xml', "<?xml version=\"1.0\"?>\n" . standin_encode('pfsense', $config, ''));
}

function write_config($description = 'Unknown')
{
    global $config;
    $fault = getenv('PFSENSE_FAULT');
    if ($fault === 'FailSave') {
        standin_event('failed save');
        return -1;
    }
    $backup = file_get_contents(ROOT . '/config.xml');
    $config['revision'] = ['time' => time(), 'description' => str_replace('-NoReMoTeBaCkUp', '', $description)];
    standin_store($config);
    standin_event('save');
    if ($fault === 'FailApply') {
        putenv('PFSENSE_BROKEN=1');
    }
    if ($fault === 'LoseSave' || standin_load() === -1) {
        standin_event('restore');
        file_put_contents(ROOT . '/config.xml', $backup);
        if (FLAVOUR === '2.7') {
            throw new TypeError('Cannot access offset of type string on string');
        }
    }
    return $config = standin_load();
}

if (FLAVOUR === '2.8') {
    function config_read_file(bool $useBackup = false, bool $useCache = false): bool
    {
        return is_array($GLOBALS['config'] = standin_load());
    }
}

function parse_config($parse = false)
{
    return standin_load();
}
