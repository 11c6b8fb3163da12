<?php

class PorticoFRR extends PorticoPackage
{
    public function paths(): array
    {
        return ['neighbor' => ['frrbgpneighbors', 'config']];
    }

    public function load(): void
    {
        $this->requireInstalled('frr.inc', 'frr');
        foreach (['frr' => 'FRR Global/Zebra', 'frrbgp' => 'FRR BGP'] as $section => $page) {
            if ($this->setting($section, 'enable') === '') {
                throw new PorticoFailure('ServiceDisabled', "FRR or its BGP is switched off: enable it under Services > {$page}");
            }
        }
        if ($this->setting('frrbgp', 'asnum') === '') {
            throw new PorticoFailure('ServiceDisabled', 'BGP has no local AS number: set one under Services > FRR BGP');
        }
        if ($this->setting('frrglobalraw', 'frr') !== '' || $this->setting('frrglobalraw', 'bgpd') !== '') {
            throw new PorticoFailure('ServiceDisabled',
                'FRR runs a raw configuration, in which neighbours have no effect: clear it under Services > FRR Global/Zebra > Raw Config');
        }
    }

    /** The package has no check that leaves the running configuration alone. It validates each field as it renders. */
    public function objection(array $changes): string
    {
        return '';
    }

    /** The reload runs in the background and reports nothing, so the file that it is given has to do. */
    public function reload(): string
    {
        frr_generate_config();
        return $this->unrendered();
    }

    public function repair(): string
    {
        return parent::repair() ?: $this->unrendered();
    }

    private function unrendered(): string
    {
        $rendered = [];
        foreach (portico_lines(PKG_FRR_CONFIG_BASE . '/frr.conf') as $line) {
            if (preg_match('/^\s*neighbor (\S+) description portico\//', $line, $match)) {
                $rendered[] = $match[1];
            }
        }
        $marked = array_filter($this->rows()['neighbor'], fn ($row) => strpos(portico_text($row, 'descr'), 'portico/') === 0);
        $saved = array_map(fn ($row) => portico_text($row, 'peer'), $marked);
        $differing = [...array_diff($saved, $rendered), ...array_diff($rendered, $saved)];
        return $differing === [] ? '' : "frr.conf and config.xml differ in the neighbour {$differing[0]}: see FRR's entries in the system log";
    }

    private function setting(string $section, string $key): string
    {
        return portico_text(portico_list($GLOBALS['config'], 'installedpackages', $section, 'config')[0] ?? [], $key);
    }
}
