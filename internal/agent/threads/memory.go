package threads

import (
	"context"
	"errors"
	"io/fs"
)

// Memory is one agent's files, which all its threads share.
type Memory struct {
	store *Store
	agent string
}

// Memory returns the files of the agent with the given id.
func (s *Store) Memory(agent string) Memory { return Memory{store: s, agent: agent} }

// Paths lists the files.
func (m Memory) Paths(ctx context.Context) ([]string, error) {
	return collect(ctx, m.store.db, scanText, `SELECT path FROM memories WHERE agent = $1 ORDER BY path`, m.agent)
}

// Read returns a file, or fs.ErrNotExist.
func (m Memory) Read(ctx context.Context, path string) (string, error) {
	const query = `SELECT content FROM memories WHERE agent = $1 AND path = $2`
	return readText(ctx, m.store.db, fs.ErrNotExist, query, m.agent, path)
}

// Update replaces a file with what change returns.
// It starts again if another thread got there first, so that neither edit is lost.
func (m Memory) Update(ctx context.Context, path string, change func(old string, exists bool) (string, error)) error {
	const saveIfUnchanged = `INSERT INTO memories (agent, path, content) VALUES ($1, $2, $3)
		ON CONFLICT (agent, path) DO UPDATE SET content = excluded.content WHERE memories.content = $4`
	for {
		old, err := m.Read(ctx, path)
		exists := err == nil
		if !exists && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := change(old, exists)
		if err != nil {
			return err
		}
		saved, err := modify(ctx, m.store.db, saveIfUnchanged, m.agent, path, content, old)
		if saved || err != nil {
			return err
		}
	}
}

// Clear deletes a file, or all of them if path is "". It reports whether there was any.
func (m Memory) Clear(ctx context.Context, path string) (bool, error) {
	const statement = `DELETE FROM memories WHERE agent = $1 AND (path = $2 OR $2 = '')`
	cleared, err := modify(ctx, m.store.db, statement, m.agent, path)
	if err != nil {
		return false, err
	}
	return cleared, m.Erase(ctx)
}

// Erase removes from the disk the text that updates have replaced.
func (m Memory) Erase(ctx context.Context) error { return m.store.Erase(ctx) }
