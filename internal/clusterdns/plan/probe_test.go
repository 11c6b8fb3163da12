package plan

import "testing"

func TestTheCauseOfAnExitIsFoundInEitherOrderOfTheStreams(t *testing.T) {
	const warning, cause = "[WARNING] No files matching import glob pattern: custom/*.server", "plugin/cache: unknown property 'keep'"
	for log, want := range map[string]string{
		warning + "\n" + cause + "\n": cause,
		cause + "\n" + warning + "\n": cause,
		cause + "\n | 1 +\n | ..^\n":  cause,
		warning + "\n":                warning,
	} {
		if got := exitMessage(log); got != want {
			t.Errorf("%q gives %q", log, got)
		}
	}
}
