package mcp

import (
	"log/slog"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
)

// dialects remembers across runs which servers need special handling, so that each pays to find out once.
type dialects struct {
	record settings.Record[dialectsByKey]
}

type dialectsByKey = map[string]dialectNote

// dialectLifetime is how long a note holds. After that the newest handshake gets another try.
const dialectLifetime = 7 * 24 * time.Hour

// dialectNote is what is stored about one server. The first release stored only the dialect.
type dialectNote struct {
	link.Dialect
	// Learned is when the dialect was found, in Unix seconds.
	Learned int64 `json:"learned,omitempty"`
	// Server is a digest of the name and the version that the server gave.
	Server string `json:"server,omitempty"`
}

// isStale is also true of a note from the future, which a wrong clock wrote.
func (n dialectNote) isStale(now time.Time) bool {
	age := now.Sub(time.Unix(n.Learned, 0))
	return n.Learned != 0 && age.Abs() > dialectLifetime
}

func (n dialectNote) dialectAt(now time.Time) link.Dialect {
	if n.isStale(now) {
		return link.Dialect{}
	}
	return n.Dialect
}

// after returns the note to keep once a dialect has worked. Using a note does not make it last longer.
func (n dialectNote) after(worked link.Dialect, info link.Info, now time.Time) dialectNote {
	server := jsontext.Digest(jsontext.List([]string{info.Name, info.Version}))
	wasUsed := n.Server != "" && !n.isStale(now) && n.Dialect == worked
	switch {
	case worked == link.Dialect{}:
		return dialectNote{}
	case !wasUsed:
		return dialectNote{Dialect: worked, Learned: now.Unix(), Server: server}
	case n.Server != server:
		// The server has been upgraded, so its next start finds out afresh what it can do.
		return dialectNote{}
	}
	return n
}

func newDialects(home settings.Home) dialects {
	return dialects{record: settings.Record[dialectsByKey]{Path: home.StatePath("dialects.json")}}
}

// dialectKey leaves out where patchbay was started, so that one definition is probed once.
func dialectKey(launch config.Launch) string {
	parts := []string{launch.Name, string(launch.Transport), launch.URL, launch.Dir, launch.Command}
	parts = append(parts, launch.Args...)
	return jsontext.Digest(jsontext.List(parts))
}

func (d dialects) recall(launch config.Launch) dialectNote {
	// If the record cannot be read, the server is only probed again.
	known, _ := d.record.Load()
	return known[dialectKey(launch)]
}

func (d dialects) remember(launch config.Launch, note dialectNote) {
	if launch.Sharing.On {
		// The note is the holder's, which talks to the server itself.
		return
	}
	key := dialectKey(launch)
	err := d.record.Update(func(known *dialectsByKey) {
		if *known == nil {
			*known = dialectsByKey{}
		}
		if note.Dialect == (link.Dialect{}) {
			delete(*known, key)
		} else {
			(*known)[key] = note
		}
	})
	if err != nil {
		slog.Warn("cannot remember a server's dialect", "server", launch.Name, "error", err)
	}
}
