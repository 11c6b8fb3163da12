<?php
// What every program shares. It is evaluated inside pfSense's XML-RPC endpoint, which holds the 'xmlrpc' lock,
// so it must never exit, and never take that lock or the 'config' one: both would block against this process.

/** A failure that the program foresaw. The reason is one of package fault. */
class PorticoFailure extends Exception
{
    public string $reason;

    public function __construct(string $reason, string $message)
    {
        parent::__construct($message);
        $this->reason = $reason;
    }
}

/** Runs portico_main and returns its outcome as base64 JSON, whatever happens. */
function portico_run(string $input): string
{
    ob_start(); // Anything printed would land in front of the XML.
    try {
        portico_reload_config();
        $outcome = ['output' => portico_main(json_decode(base64_decode($input), true, 512, JSON_THROW_ON_ERROR))];
    } catch (PorticoFailure $failure) {
        $outcome = ['failure' => ['reason' => $failure->reason, 'message' => $failure->getMessage()]];
    } catch (Throwable $error) {
        $message = sprintf('PHP failed with %s: %s (%s:%d); Portico supports pfSense CE 2.6 to 2.8',
            get_class($error), $error->getMessage(), basename($error->getFile()), $error->getLine());
        $outcome = ['failure' => ['reason' => 'BadReply', 'message' => $message]];
    }
    ob_end_clean();
    return base64_encode((string) json_encode($outcome, JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES));
}

/** Reads config.xml again. The endpoint read it before it queued for its lock, so that copy may be stale. */
function portico_reload_config(): void
{
    global $config;
    if (function_exists('config_read_file')) {
        $loaded = config_read_file(false, false);
    } else {
        $config = parse_config(true);
        $loaded = is_array($config);
    }
    if (!$loaded) {
        throw new PorticoFailure('BadReply', 'config.xml cannot be read: see Diagnostics > Backup & Restore');
    }
}

/** Returns the element at a path. An empty element is stored as "", and reads as [] like a missing one. */
function portico_element($parent, string ...$path): array
{
    foreach ($path as $key) {
        $parent = is_array($parent) ? ($parent[$key] ?? null) : null;
    }
    return is_array($parent) ? $parent : [];
}

/** Returns the rows of a list, without the "" that an empty tag leaves in it up to 2.6. */
function portico_list($parent, string ...$path): array
{
    return array_values(array_filter(portico_element($parent, ...$path), 'is_array'));
}

/** Returns a leaf, or "" for anything else. */
function portico_text(array $parent, string $key): string
{
    return is_string($parent[$key] ?? null) ? $parent[$key] : '';
}

/**
 * Saves the global $config, reads the file back and asks $holds whether the change is in it.
 * When pfSense cannot parse what it wrote, it restores a backup and may still report success.
 */
function portico_save(string $description, callable $holds): void
{
    try {
        // The suffix, which pfSense strips, keeps these saves from crowding out the user's AutoConfigBackup entries.
        $cause = is_array(write_config("Portico: {$description}-NoReMoTeBaCkUp")) ? 'it restored a backup' : 'it could not write the file';
    } catch (Throwable $error) {
        // 2.7 throws after restoring a backup, and so may a package's hook after a good save.
        $cause = $error->getMessage();
    }
    portico_reload_config();
    if (!$holds()) {
        throw new PorticoFailure('WriteFailed', "pfSense did not save config.xml ({$cause}): check its notices and its free disk space");
    }
}

/** Tells whether the web interface shows "Apply Changes" for a subsystem. Only its pages set that flag, so Portico's saves never do. */
function portico_is_dirty(string $subsystem): bool
{
    clearstatcache();
    return is_file("{$GLOBALS['g']['varrun_path']}/{$subsystem}.dirty");
}

/** Returns why Portico waits while one of these subsystems, each given with its page, has an unapplied edit, or "". */
function portico_pending_edit(array $pages): string
{
    foreach (array_filter($pages, 'portico_is_dirty', ARRAY_FILTER_USE_KEY) as $page) {
        return "someone saved a change under Services > {$page} on the firewall and has not applied it. "
            . "Portico's changes wait, since they would make it go live: press Apply Changes there";
    }
    return '';
}

function portico_require_applied(array $pages): void
{
    $waiting = portico_pending_edit($pages);
    if ($waiting !== '') {
        throw new PorticoFailure('EditPending', $waiting);
    }
}

/** Replaces a file's text. */
function portico_write_file(string $path, string $text): void
{
    if (file_put_contents($path, $text) !== strlen($text)) {
        throw new PorticoFailure('WriteFailed', "cannot write {$path}: check the firewall's free disk space");
    }
}

/** Yields a file's lines, and none if it does not exist. Block lists are too large to read at once. */
function portico_lines(string $path): Generator
{
    if (!is_file($path)) {
        return;
    }
    $file = fopen($path, 'r');
    if ($file === false) {
        throw new PorticoFailure('BadReply', "cannot read {$path}");
    }
    while (($line = fgets($file)) !== false) {
        yield $line;
    }
    fclose($file);
}
