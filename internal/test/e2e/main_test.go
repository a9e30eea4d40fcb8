//go:build unix

// Package e2e drives the real binary: as a command, and in a pseudo-terminal.
//
// The files named harness_* hold what the tests share. A test makes a machine, which is a scratch home and project,
// and runs commands on it or opens a terminal. Each method of a terminal sends keys or waits for the screen.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	testserver "patchbay/internal/test/server"
)

const (
	// binaryVariable holds the path of the binary that TestMain has built.
	binaryVariable = "PATCHBAY_TEST_BINARY"
	// isolatedVariable is set for a test that has been started again in namespaces of its own.
	isolatedVariable = "PATCHBAY_TEST_ISOLATED"
	// raceSuffix follows the binary's path in the names of its race reports.
	raceSuffix = ".race"
)

func TestMain(m *testing.M) {
	testserver.RunIfAsked()
	runProberIfAsked()
	if os.Getenv(isolatedVariable) != "" {
		// The parent has built the binary, and will look for its race reports.
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "patchbay-e2e")
	if err != nil {
		panic(err)
	}
	binary := filepath.Join(dir, "patchbay")
	if err := build(binary); err != nil {
		panic(err)
	}
	_ = os.Setenv(binaryVariable, binary)

	code := m.Run()
	reports, _ := filepath.Glob(binary + raceSuffix + "*")
	for _, report := range reports {
		text, _ := os.ReadFile(report)
		fmt.Printf("The binary has a data race:\n%s", text)
		code = 1
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// build builds patchbay, with the race detector if the tests have it.
func build(binary string) error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	// In a clone Go would stamp the binary with the commit, and the saved screens show the version.
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-s -w",
		"-o", binary, "patchbay")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
