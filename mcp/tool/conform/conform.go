// Package conform turns what a server gave into what a client of some protocol revision may be sent.
//
// Clients check a whole message against their revision's schema, so one odd item would cost them a whole list.
// Whatever is right keeps its bytes. Every revision allows members that it does not know, so those stay too, but
// their types are checked: an SDK applies its newest rules to whichever revision it has agreed on.
package conform

// Revision is a version of the protocol. Being dates, they sort as text.
type Revision string

// These are the revisions at which the rules changed.
const (
	withAudio Revision = "2025-03-26"
	// withStructure brought structured content, and links to resources.
	withStructure Revision = "2025-06-18"
	// withAnySchemas no longer asks that structured content be an object.
	withAnySchemas Revision = "2026-07-28"
)

// Strictest is the newest revision that asks for objects in every schema and in structured content.
const Strictest Revision = "2025-11-25"

// Item is an element of a list as a client may be sent it.
type Item struct {
	// JSON is "" for an item that is withheld.
	JSON string
	// Faults says what was wrong, and what was done about it.
	Faults []string
	// Flaws holds the same for the item's author, and also what could be mended at no cost.
	Flaws []Flaw
}

// withheld stands for an item that cannot be mended without a guess at what it means.
func withheld(flaw Flaw) Item {
	flaw.handling = "withholds it"
	flaws := []Flaw{flaw}
	return Item{Faults: gatewayFaults(flaws), Flaws: flaws}
}
