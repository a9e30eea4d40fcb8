//go:build linux && (amd64 || arm64)

package confine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"patchbay/internal/sys/confine"
	. "patchbay/internal/test/kit"
	"patchbay/internal/test/prober"
)

func (s *scene) targets() prober.Targets {
	targets := prober.NewTargets(s.t, s.project, s.hidden)
	s.policy.Grants.Read = append(s.policy.Grants.Read, targets.Terminal)
	s.policy.Grants.Write = append(s.policy.Grants.Write, targets.Granted)
	return targets
}

func parseOutcomes(t testing.TB, output string) prober.Outcomes {
	var outcomes prober.Outcomes
	if err := json.Unmarshal([]byte(output), &outcomes); err != nil {
		t.Fatalf("the prober printed %q", output)
	}
	return outcomes
}

func (s *scene) probe(mode string) prober.Outcomes {
	self, err := os.Executable()
	Must(s.t, err)
	output, err := s.run(self, mode, s.targets().String())
	Must(s.t, err)
	return parseOutcomes(s.t, output)
}

func probeUnconfined(t *testing.T) prober.Outcomes {
	s := newScene(t)
	self, err := os.Executable()
	Must(t, err)
	output, err := s.command(self, prober.InChild, s.targets().String()).Output()
	Must(t, err)
	return parseOutcomes(t, string(output))
}

func TestEveryAttemptSucceedsUnconfined(t *testing.T) {
	got := probeUnconfined(t)
	prober.Succeeded(t, got.Files, got.Others, got.Network, got.Needed)
}

func TestItIsConfinementThatClosesTheKernelsFeatures(t *testing.T) {
	confined := newScene(t).probe(prober.InChild).Kernel
	for name, failure := range probeUnconfined(t).Kernel {
		t.Run(name, func(t *testing.T) {
			if failure != "" {
				t.Skip("this system forbids it to every process: ", failure)
			}
			prober.Failed(t, map[string]string{name: confined[name]})
		})
	}
}

func TestOnlyWhatIsNeededSucceedsOnEachKernel(t *testing.T) {
	kernels := map[string]int{"Debian 12": 2, "Linux 6.2": 3, "Ubuntu 24.04": 4, "Linux 6.12": 6}
	for name, version := range kernels {
		for _, mode := range []string{prober.Once, prober.InChild} {
			t.Run(name+" "+mode, func(t *testing.T) {
				s := newScene(t)
				if s.version < version {
					t.Skip("this kernel's Landlock is older")
				}
				s.version = version
				got := s.probe(mode)
				prober.Failed(t, got.Kernel, got.Files, got.Others, got.Network)
				prober.Succeeded(t, got.Needed)
			})
		}
	}
}

func TestNetworkGrantOpensOnlyTheNetwork(t *testing.T) {
	s := newScene(t)
	s.version = 2
	s.policy.Grants.Network = true
	got := s.probe(prober.InChild)
	prober.Failed(t, got.Kernel, got.Files, got.Others)
	prober.Succeeded(t, got.Network, got.Needed)
	Equal(t, s.can("getent hosts localhost"), true)
}

func TestHostGrantOpensNothingElse(t *testing.T) {
	s := newScene(t)
	s.policy.Grants.Hosts = []string{"example.test"}
	if _, err := s.run("true"); err != nil {
		t.Skip(err)
	}
	got := s.probe(prober.InChild)
	prober.Failed(t, got.Kernel, got.Files, got.Others, map[string]string{"TCP": got.Network["TCP"]})
	prober.Succeeded(t, got.Needed)
	Lacks(t, s.shell("env"), "PATCHBAY_EGRESS")
}

func TestOnlyThePersonsCertificatesAreReadable(t *testing.T) {
	s := newScene(t)
	s.write("ca.pem")
	t.Setenv("SSL_CERT_FILE", s.path("ca.pem"))
	s.env = append(s.env, "SSL_CERT_FILE="+s.path("ca.pem"), "NODE_EXTRA_CA_CERTS="+s.path(".ssh/key"))
	Equal(t, s.can("cat ca.pem"), false)
	s.policy.Grants.Network = true
	Equal(t, s.can("cat ca.pem"), true)
	Equal(t, s.can("cat .ssh/key"), false)
}

func TestPrivateFolderIsHomeTempAndCacheAndLasts(t *testing.T) {
	s := newScene(t)
	names := "HOME TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR npm_config_cache UV_CACHE_DIR PIP_CACHE_DIR"
	for name := range strings.FieldsSeq(names) {
		Contains(t, s.shell(fmt.Sprintf(`cd "$%s" && pwd`, name)), s.policy.Private)
	}
	s.shell("echo kept > ~/note")
	Equal(t, s.shell("cat ~/note"), "kept\n")
	info, err := os.Stat(s.policy.Private)
	Must(t, err)
	Equal(t, info.Mode().Perm(), 0o700)
}

func TestLinkLeftInThePrivateFolderMakesNothingOutside(t *testing.T) {
	s := newScene(t)
	s.link(".deepagents/private/.cache", ".ssh")
	Equal(t, s.can("cat ~/.cache/key"), false)
	entries, err := os.ReadDir(s.path(".ssh"))
	Must(t, err)
	Equal(t, len(entries), 1)
}

func TestInheritedDescriptorsAreClosed(t *testing.T) {
	s := newScene(t)
	fd, err := unix.Open(s.path(".ssh/key"), unix.O_RDONLY, 0)
	Must(t, err)
	defer unix.Close(fd)
	check := fmt.Sprintf("test -e /proc/self/fd/%d", fd)
	Must(t, s.command("/bin/sh", "-c", check).Run())
	Equal(t, s.can(check), false)
	Equal(t, s.can("test -e /proc/self/fd/3 || test -e /proc/self/fd/4"), false)
}

func TestProgramHasNoCapabilitiesAndReadsItsOwnStatus(t *testing.T) {
	status, err := newScene(t).run("cat", "/proc/self/status")
	Must(t, err)
	Contains(t, status, "CapPrm:\t0000000000000000", "NoNewPrivs:\t1")
}

func TestEnvironmentReachesTheProgramAndNotTheLauncher(t *testing.T) {
	s := newScene(t)
	s.env = append(s.env, "GODEBUG=inittrace=1", "ODD=\xff\n")
	Equal(t, s.shell(`printf %s "$GODEBUG $ODD $GOGC"`), "inittrace=1 \xff\n ")
}

func TestRunnersAreToldWhenThereIsNoNetwork(t *testing.T) {
	const script = `printf %s "$npm_config_offline$UV_OFFLINE"`
	s := newScene(t)
	Equal(t, s.shell(script), "true1")
	s.policy.Grants.Network = true
	Equal(t, s.shell(script), "")
}

func TestEntrysOwnNodeOptionsAreKept(t *testing.T) {
	s := newScene(t)
	s.env = append(s.env, "NODE_OPTIONS=--no-warnings")
	Contains(t, s.shell("echo $NODE_OPTIONS"), `--require "`+s.policy.Private, `" --no-warnings`)
}

func TestInterpreterThatIsNotGrantedIsExplained(t *testing.T) {
	s := newScene(t)
	Must(t, os.Chmod(s.path(".ssh/key"), 0o700))
	Must(t, os.WriteFile(s.path("project/server"), []byte("#!"+s.path(".ssh/key")+"\n"), 0o700))
	_, err := s.run(s.path("project/server"))
	Fails(t, err, "permission denied", "grant --read")
}

func TestKernelThatCannotConfineIsExplained(t *testing.T) {
	tests := map[string]struct {
		version int
		answer  error
		want    string
	}{
		"no Landlock":  {answer: unix.ENOSYS, want: "has no Landlock"},
		"a container":  {answer: unix.EPERM, want: "a container forbids it"},
		"turned off":   {answer: unix.EOPNOTSUPP, want: "lsm="},
		"Ubuntu 22.04": {version: 1, want: "Linux 5.19 or later"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			err := confine.JudgeKernel(test.version, test.answer)
			Fails(t, err, test.want, "--off")
			_, typed := errors.AsType[*confine.UnsupportedError](err)
			Equal(t, typed, true)
		})
	}
}

func BenchmarkStart(b *testing.B) {
	s := newScene(b)
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			Must(b, s.command("true").Run())
		}
	})
	confined := func(b *testing.B) {
		for b.Loop() {
			_, err := s.run("true")
			Must(b, err)
		}
	}
	b.Run("confined", confined)
	for i := range 1000 {
		s.write(fmt.Sprint("entry", i))
	}
	s.policy.Grants.Write = []string{s.home}
	b.Run("with a home of 1000 entries granted", confined)
}
