<?php
// Reads the lists of the haproxy and frr packages, and changes one package's if they are still as they were read.

/** What Portico needs of a package. */
abstract class PorticoPackage
{
    /** Returns the path below installedpackages of each kind's list. */
    abstract public function paths(): array;

    /** Loads the package's code, and fails if it is missing or switched off. */
    abstract public function load(): void;

    /** Returns what the package's checker has against the configuration in memory, or "". */
    abstract public function objection(array $changes): string;

    /** Has the daemon serve the saved configuration. Returns why it does not, or "". */
    abstract public function reload(): string;

    /** Returns the page of each subsystem whose unapplied edit a reload would apply. FRR has none: its pages apply as they save. */
    public function subsystems(): array
    {
        return [];
    }

    /** Returns the groups that may be to blame for a failed reload. */
    public function blamedGroups(array $groups, string $cause): array
    {
        return [];
    }

    /** Returns how what is served differs from what is saved, or "". */
    public function repair(): string
    {
        return is_file($this->reminder()) ? 'the configuration is saved, but its reload has not succeeded' : '';
    }

    /** Returns why nothing is served although no reload is owed, or "". */
    public function outage(): string
    {
        return '';
    }

    public function binds(string $kind, array $row): array
    {
        return [];
    }

    /** This file exists from before a save until after its reload. A reboot removes it, and reloads too. */
    public function reminder(): string
    {
        return $GLOBALS['g']['varrun_path'] . '/' . strtolower(static::class) . '.reload';
    }

    public function rows(): array
    {
        return array_map(fn ($path) => portico_list($GLOBALS['config'], 'installedpackages', ...$path), $this->paths());
    }

    /** Puts the lists into the configuration in memory. Empty elements on the way are "", which cannot be indexed. */
    public function put(array $lists): void
    {
        foreach ($this->paths() as $kind => $path) {
            if ($lists[$kind] === $this->rows()[$kind]) {
                continue;
            }
            $element = &$GLOBALS['config'];
            foreach (['installedpackages', ...$path] as $key) {
                $element = is_array($element) ? $element : [];
                $element = &$element[$key];
            }
            $element = $lists[$kind];
            unset($element);
        }
    }

    public function state(): array
    {
        $lists = $this->rows();
        $items = [];
        foreach ($lists as $kind => $rows) {
            foreach ($rows as $index => $row) {
                $name = portico_text($row, $kind === 'neighbor' ? 'peer' : 'name');
                $items[] = ['kind' => $kind, 'name' => $name, 'index' => $index, 'row' => (object) $row, 'binds' => $this->binds($kind, $row)];
            }
        }
        return [
            'digest' => hash('sha256', serialize($lists)), 'items' => $items, 'repair' => $this->repair(), 'outage' => $this->outage(),
            'waiting' => portico_pending_edit($this->subsystems()),
        ];
    }

    protected function requireInstalled(string $file, string $name): void
    {
        if (stream_resolve_include_path($file) === false) {
            throw new PorticoFailure('PackageMissing', "the package {$name} is not installed: install it under System > Package Manager");
        }
        require_once $file;
    }
}

function portico_main(array $input): array
{
    $package = $input['package'] === 'haproxy' ? new PorticoHAProxy() : new PorticoFRR();
    $package->load();
    $state = $package->state();
    if ($input['digest'] === '') {
        return ['state' => $state];
    }
    $conflicts = fn ($state) => $input['digest'] !== $state['digest'] || ($input['save'] && $state['waiting'] !== '');
    if ($conflicts($state)) {
        return ['state' => $state, 'conflict' => true];
    }
    $groups = $input['groups'] ?? [];
    $rejections = portico_check($package, $groups);
    portico_reload_config(); // The package's own code writes to $config while it renders.
    // The check takes time, and the web interface does not wait for our lock.
    $state = $package->state();
    if ($conflicts($state)) {
        return ['state' => $state, 'conflict' => true];
    }
    if ($rejections === [] && $input['save']) {
        $rejections = portico_commit($package, $groups, $input['reload']);
    }
    return ['state' => $package->state(), 'rejections' => $rejections];
}

/** Returns the lists with some groups' changes made. Rows keep their places, and the fields that no change names. */
function portico_changed(array $lists, array $groups): array
{
    foreach (portico_changes($groups) as $change) {
        ['kind' => $kind, 'index' => $index, 'fields' => $fields] = $change;
        $cleared = array_filter($fields ?? [], fn ($value) => $value === '');
        $row = array_diff_key(array_replace($lists[$kind][$index] ?? [], $fields ?? []), $cleared);
        if ($index < 0) {
            $lists[$kind][] = $row;
        } else {
            $lists[$kind][$index] = $change['remove'] ? null : $row;
        }
    }
    return array_map(fn ($rows) => array_values(array_filter($rows, 'is_array')), $lists);
}

function portico_changes(array $groups): array
{
    return array_merge(...array_column($groups, 'changes'));
}

/** Returns the groups that the checker turns down, each with the cause. Halving keeps the checks few. */
function portico_check(PorticoPackage $package, array $groups): array
{
    $before = $package->rows();
    $objection = function (array $tried) use ($package, $before): string {
        $package->put(portico_changed($before, $tried));
        return $package->objection(portico_changes($tried));
    };
    if ($groups === [] || $objection($groups) === '') {
        return [];
    }
    $accepted = [];
    $causes = [];
    $sift = function (array $some) use (&$sift, &$accepted, &$causes, $objection): void {
        $cause = $objection($accepted + $some);
        if ($cause === '') {
            $accepted += $some;
        } elseif (count($some) === 1) {
            $causes[array_key_first($some)] = $cause;
        } else {
            array_map($sift, array_chunk($some, intdiv(count($some) + 1, 2), true));
        }
    };
    // A group may have failed for want of a later one, so go round until no more are accepted.
    do {
        $count = count($accepted);
        $causes = [];
        $sift(array_diff_key($groups, $accepted));
    } while (count($accepted) > $count && $causes !== []);
    if ($accepted === [] && ($cause = $objection([])) !== '') {
        throw new PorticoFailure('ConfigurationInvalid', "even without Portico's changes, {$cause}; mend that on the firewall");
    }
    return array_map(fn ($group) => ['group' => $group, 'cause' => $causes[$group]], array_keys($causes));
}

/** Saves and reloads. If the daemon does not start because of some groups, all is undone and those are returned. */
function portico_commit(PorticoPackage $package, array $groups, bool $reload): array
{
    $before = $package->rows();
    $owed = $package->repair() !== '';
    if ($reload) {
        portico_write_file($package->reminder(), '');
    }
    if ($groups !== []) {
        try {
            portico_store($package, portico_changed($before, $groups), count(portico_changes($groups)) . ' changes');
        } catch (PorticoFailure $failure) {
            if ($reload && !$owed && $package->rows() === $before) {
                unlink($package->reminder());
            }
            throw $failure;
        }
    }
    $cause = $reload || $owed ? portico_reload($package) : '';
    if ($cause === '') {
        return [];
    }
    $blamed = $owed ? [] : $package->blamedGroups($groups, $cause);
    if ($blamed !== []) {
        portico_store($package, $before, 'undoing changes that did not start');
        if (portico_reload($package) === '') {
            return array_map(fn ($group) => ['group' => $group, 'cause' => $cause, 'undone' => true], $blamed);
        }
    }
    throw new PorticoFailure('NotServed', "the configuration is saved, but {$cause}");
}

function portico_store(PorticoPackage $package, array $lists, string $description): void
{
    $before = $package->rows();
    $package->put($lists);
    // The caller compares each field with what it gets back.
    portico_save("{$description} in " . substr(get_class($package), strlen('Portico')), fn () => $package->rows() !== $before);
}

function portico_reload(PorticoPackage $package): string
{
    portico_require_applied($package->subsystems()); // The save has read the configuration again.
    $cause = $package->reload();
    portico_reload_config();
    if ($cause === '' && is_file($package->reminder())) {
        unlink($package->reminder());
    }
    return $cause;
}
