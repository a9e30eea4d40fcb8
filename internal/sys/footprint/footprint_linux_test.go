package footprint

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
)

func TestAWrapperIsMeasuredWithWhatItStarted(t *testing.T) {
	const filled = 20_000_000
	inner := `text=$(head -c 20000000 /dev/zero | tr "\0" x); echo ready; read -r line`
	wrapper := exec.Command("sh", "-c", `sh -c "$0"; true`, inner)
	stdin, err := wrapper.StdinPipe()
	Must(t, err)
	stdout, err := wrapper.StdoutPipe()
	Must(t, err)
	Must(t, wrapper.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	Must(t, err)

	roots := []int{wrapper.Process.Pid}
	usage := Measure(t.Context(), roots)[roots[0]]
	Must(t, stdin.Close())
	Must(t, wrapper.Wait())
	Equal(t, usage.Processes, 2)
	if usage.Bytes < filled || usage.Bytes > 5*filled {
		t.Errorf("a shell that holds %d bytes was measured at %d", filled, usage.Bytes)
	}
	Equal(t, len(Measure(t.Context(), roots)), 0)
}

func TestStatIsReadWhateverTheCommandIsCalled(t *testing.T) {
	rest := " 7 8" + strings.Repeat(" 0", residentField-groupField-1) + " 3 0"
	running := process{id: 9, parent: 7, group: 8, residentBytes: 3 * int64(os.Getpagesize())}
	for stat, want := range map[string]process{
		"9 (node) S" + rest:       running,
		"9 (a) Z 1 (b)) R" + rest: running,
		"9 (node) Z" + rest:       {},
		"":                        {},
	} {
		got, runs := parseStat(9, stat)
		Equal(t, got, want)
		Equal(t, runs, want == running)
	}
}

func BenchmarkMeasure(b *testing.B) {
	for b.Loop() {
		Measure(b.Context(), []int{os.Getpid()})
	}
}
