package check

import (
	"fmt"

	"patchbay/mcp/link"
)

func (c *checker) judgeLapses() {
	for _, lapse := range c.conn.Lapses() {
		c.add(lapseFault(lapse.Kind), Place{Kind: Server, Detail: describeLapse(lapse)})
	}
}

func describeLapse(lapse link.Lapse) string {
	switch {
	case lapse.Count == 1 && lapse.Sample == "":
		return "once"
	case lapse.Count == 1:
		return "once: " + lapse.Sample
	case lapse.Sample == "":
		return fmt.Sprintf("%d times", lapse.Count)
	default:
		return fmt.Sprintf("%d times, first: %s", lapse.Count, lapse.Sample)
	}
}

func lapseFault(kind link.LapseKind) problem {
	const oneALine = "Write each message as one JSON object on one line, with a line break after it."
	switch kind {
	case link.StrayOutput:
		const mend = "Print logs, banners and blank lines to stderr. Look for print and console.log."
		return fault(RuleStdout, "stdout has a line that is not JSON-RPC", mend)
	case link.SplitMessage:
		return fault(RuleStdout, "a message is spread over several lines", oneALine)
	case link.UnendedMessage:
		return fault(RuleStdout, "a message has no line break after it", oneALine)
	case link.Batch:
		return fault(RuleStdout, "messages come in a JSON array", oneALine)
	case link.ByteOrderMark:
		return fault(RuleStdout, "stdout has a byte-order mark", "Write UTF-8 without one.")
	case link.BrokenJSON:
		return fault(RuleJSONRPC, "a reply is not valid JSON", "Use a JSON library, and no NaN or Infinity.")
	case link.WrongVersion:
		return fault(RuleJSONRPC, `a message lacks "jsonrpc": "2.0"`, "Put that in every message.")
	case link.WrongID:
		return fault(RuleJSONRPC, "a reply does not have its request's id", "Send the id back as it came, in its type.")
	case link.UnaskedReply:
		return fault(RuleJSONRPC, "a reply names no request", "Never answer a notification, which has no id.")
	case link.WrongOutcomes:
		return fault(RuleJSONRPC, "a reply has both a result and an error, or neither", "Send one, and omit the other.")
	case link.MalformedError:
		return fault(RuleJSONRPC, "an error is malformed", "Give it a whole number as code, and a string as message.")
	default:
		return fault(RuleJSONRPC, "a result is not an object", "Send an object, and {} if there is nothing to say.")
	}
}
