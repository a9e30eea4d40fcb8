package conform

// Flaw is one thing that is wrong with an item, as its author should hear of it.
type Flaw struct {
	// Member is a path within the item, such as "annotations.title".
	Member string
	// Problem goes on from Member, as in "is missing".
	Problem string
	// Detail, if set, says where within Member the problem lies.
	Detail string
	Mend   string
	// Lawful means that the protocol allows it, though some client does not.
	Lawful bool
	// handling is what the gateway does about it. It is empty where nothing is lost, and so nobody is warned.
	handling string
}

// Cause says what is wrong.
func (f Flaw) Cause() string { return f.Member + " " + f.Problem }

// gatewayFaults says what the gateway does about those flaws that cost something.
func gatewayFaults(flaws []Flaw) []string {
	var faults []string
	for _, flaw := range flaws {
		if flaw.handling != "" {
			faults = append(faults, flaw.Cause()+", so the gateway "+flaw.handling)
		}
	}
	return faults
}

func invalidMember(key string) Flaw {
	return Flaw{
		Member:   key,
		Problem:  "is not valid",
		Mend:     "Make it " + expectation(key) + ", or leave it out.",
		handling: "drops it",
	}
}

// nullMember costs the gateway nothing, but the TypeScript SDK refuses the whole message for it.
func nullMember(key string) Flaw {
	return Flaw{Member: key, Problem: "is null", Mend: "Leave out a member that has no value."}
}

// expectation says what the protocol asks of an optional member.
func expectation(key string) string {
	switch key {
	case "_meta", "annotations", "outputSchema", "properties":
		return "an object"
	case "icons", "arguments":
		return "a list of objects"
	case "sizes":
		return "a list of strings"
	case "required":
		return "a list of names in a schema, and true or false in a prompt's argument"
	case "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "isError":
		return "true or false"
	case "size":
		return "a whole number of bytes"
	case "theme":
		return `"light" or "dark"`
	case "audience":
		return `a list of "user" and "assistant"`
	case "priority":
		return "a number from 0 to 1"
	case "lastModified":
		return "a time such as 2025-01-12T15:00:58Z"
	}
	return "a string"
}

func notAnObjectSchema(key string) Flaw {
	return Flaw{
		Member:  key,
		Problem: "does not describe an object",
		Mend:    `Give it "type": "object", and put the values under "properties".`,
	}
}
