package activity

import "time"

// Usage counts the recorded calls of one server. One that was not sent is no use: a filter may have stopped it.
type Usage struct {
	// Total is the number of calls, and Since is the time of the first.
	Total int
	Since time.Time

	byName map[string]int
	byID   map[string]int
}

// Usage counts the calls of the server that has a name and an origin. Another server of that name does not count.
func (s Store) Usage(origin, server string) (Usage, error) {
	id := serverID(origin, server)
	usage := Usage{byName: map[string]int{}, byID: map[string]int{}}
	_, err := s.Follow(All).scan(func(record Record) {
		if record.serverID == id && record.Outcome != Unsent {
			usage.add(record)
		}
	})
	return usage, err
}

func (u *Usage) add(record Record) {
	if u.Total == 0 || record.Time.Before(u.Since) {
		u.Since = record.Time
	}
	u.Total++
	if record.toolID != "" {
		u.byID[record.toolID]++
	} else {
		u.byName[record.Tool]++
	}
}

// Calls returns how often a tool was called.
func (u Usage) Calls(tool string) int {
	if len(u.byID) == 0 {
		return u.byName[tool]
	}
	return u.byName[tool] + u.byID[toolID(tool)]
}
