package corefile

// MaxBytes is the size of the largest file that is checked, which is all that a ConfigMap holds.
const MaxBytes = 1 << 20

// These bound the time and memory of a check, whatever the input.
const (
	maxWords     = 200_000 // with imports written out
	longWord     = 64      // an imported word counts once more for each such run of bytes
	maxDepth     = 16      // of braces, and of imports
	maxImports   = 10_000
	maxZones     = 10_000
	maxLoopSteps = 2_000_000
	maxFindings  = 100
	maxValue     = 255 // of a variable that is filled in
)

// maxUpstreams is the forward plugin's own limit.
const maxUpstreams = 15
