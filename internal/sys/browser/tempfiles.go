package browser

import (
	"errors"
	"os"
	"sync"
)

// TempFiles keeps the files that a viewer was given. Its zero value is empty, and it is safe for concurrent use.
type TempFiles struct {
	mu    sync.Mutex
	paths []string
}

// Write makes a file that only the person can read, and returns its path.
func (t *TempFiles) Write(data []byte, extension string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	file, err := os.CreateTemp("", "patchbay-*"+extension)
	if err != nil {
		return "", err
	}
	t.paths = append(t.paths, file.Name())
	_, writeErr := file.Write(data)
	closeErr := file.Close()
	return file.Name(), errors.Join(writeErr, closeErr)
}

// Remove removes the files that Write made.
func (t *TempFiles) Remove() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, path := range t.paths {
		_ = os.Remove(path) // A viewer may have moved the file, or on Windows may still hold it.
	}
	t.paths = nil
}
