package shared

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
)

// buildIDBytes is how much of the start of a program is sure to hold Go's build ID, a digest of all its content.
const buildIDBytes = 64 << 10

// thisBuild tells this program from every other build, also from one of the same version.
func thisBuild() (string, error) {
	program, err := openProgram()
	if err != nil {
		return "", fmt.Errorf("cannot tell which build of patchbay this is: %w", err)
	}
	defer program.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, io.LimitReader(program, buildIDBytes)); err != nil {
		return "", fmt.Errorf("cannot tell which build of patchbay this is: %w", err)
	}
	// This part comes from memory, so it holds even where an upgrade has replaced the file.
	if info, ok := debug.ReadBuildInfo(); ok {
		digest.Write([]byte(info.String()))
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

func openProgram() (*os.File, error) {
	if runtime.GOOS == "linux" {
		// This is the file that runs, even after another has taken its name.
		return os.Open("/proc/self/exe")
	}
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
