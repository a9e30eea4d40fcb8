package views

import (
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/journal"
	"patchbay/themes"
	"patchbay/ui"
)

// Exchange adds one request and its reply.
func Exchange(page *ui.Page, exchange journal.Exchange) {
	heading := []ui.Line{{ui.Strong(exchange.Method)}}
	for _, fact := range exchangeFacts(exchange) {
		heading = append(heading, ui.Line{ui.Muted(fact)})
	}
	page.Line(ui.Join(heading...)...)
	if exchange.Failure != "" {
		page.Text(themes.Error, exchange.Failure)
	}
	if exchange.IsError {
		page.Text(themes.Error, "The tool reports an error (isError).")
	}
	if exchange.Declined {
		page.Text(themes.Muted, "Older servers decline this. It is no fault in itself.")
	}
	if exchange.Params != "" {
		page.Heading("Params", ui.Faint("  "+ui.Bytes(exchange.Size)))
		Body(page, metaLast(exchange.Params))
	}
	if exchange.Body != "" {
		page.Heading("Reply", ui.Faint("  "+ui.Bytes(exchange.ReplySize)))
		Body(page, metaLast(exchange.Body))
	}
	headerSection(page, "Request headers", exchange.RequestHeaders())
	headerSection(page, "Response headers", exchange.ResponseHeaders())
}

func headerSection(page *ui.Page, title string, headers []journal.Header) {
	if len(headers) == 0 {
		return
	}
	page.Heading(title)
	for _, header := range headers {
		page.Line(ui.Muted(header.Name+": "), ui.Text(header.Value))
	}
}

func exchangeFacts(exchange journal.Exchange) []string {
	var facts []string
	if exchange.ID != "" {
		facts = append(facts, "id "+exchange.ID)
	}
	if exchange.Incoming {
		facts = append(facts, "from the server")
	}
	if exchange.Caller != "" {
		facts = append(facts, "from "+exchange.Caller)
	}
	if exchange.HTTPStatus != 0 {
		facts = append(facts, fmt.Sprint("HTTP ", exchange.HTTPStatus))
	}
	if exchange.Answered {
		facts = append(facts, ui.Duration(exchange.Latency))
	}
	return facts
}

// metaLast moves what every frame repeats below what is particular to this one.
func metaLast(frame string) string {
	meta := gjson.Get(frame, "_meta")
	if !meta.Exists() || !jsontext.Valid(frame) {
		return frame
	}
	// These fail only on a bad path, and the path is a constant.
	frame, _ = sjson.Delete(frame, "_meta")
	frame, _ = sjson.SetRaw(frame, "_meta", meta.Raw)
	return frame
}
