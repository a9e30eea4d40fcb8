package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

const (
	maxBodyBytes = 8 << 20
	maxBodyDepth = 64
)

// request is an HTTP request from a caller who has been identified, with the way to answer it.
type request struct {
	*http.Request
	response http.ResponseWriter
	caller   Caller
	// body holds the members of the JSON object that was sent. One that is missing reads as null.
	body map[string]gjson.Result
}

// readRequest identifies the caller first, so that a stranger's body is never read.
func readRequest(w http.ResponseWriter, r *http.Request, identity Identity) (request, error) {
	caller, err := identity.Identify(r)
	if err != nil {
		return request{}, err
	}
	entryOf(w).owner = caller.Subject
	raw, err := readBody(w, r)
	if err != nil {
		return request{}, err
	}
	body, err := parseBody(raw)
	if err != nil {
		return request{}, err
	}
	// The deadline was for the body alone. Left in place, it would end the context of a long response.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	return request{Request: r, response: w, caller: caller, body: body}, nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, bodyTooLarge()
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit {
		return nil, bodyTooLarge()
	}
	if err != nil {
		return nil, refuse(http.StatusRequestTimeout, "the body did not arrive within %s", readTimeout)
	}
	return raw, nil
}

func bodyTooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", maxBodyBytes>>20)
}

// parseBody returns the members of a JSON object. An empty body has none.
func parseBody(raw []byte) (map[string]gjson.Result, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	text := string(raw)
	body := gjson.Parse(text)
	wellFormed := jsontext.Depth(text) <= maxBodyDepth && utf8.Valid(raw) && json.Valid(raw)
	if !wellFormed || !body.IsObject() {
		const format = "the body must be one JSON object, in UTF-8, at most %d levels deep"
		return nil, refuse(http.StatusBadRequest, format, maxBodyDepth)
	}
	return jsontext.Fields(body), nil
}

// refuseOptions returns an error if the body uses one of the options. They would change what happens, so it would be
// wrong to ignore them.
func (r request) refuseOptions(options ...string) error {
	for _, option := range options {
		value := r.body[option]
		if isGiven(value) && value.Raw != "[]" && value.Raw != "{}" {
			return invalid("patchbay does not support %q; leave it out", option)
		}
	}
	return nil
}

// isGiven is false for a member that is missing or null. Clients send null for the options that they do not use.
func isGiven(value gjson.Result) bool {
	return value.Type != gjson.Null
}

// queryFlag reports whether the query turns an option on.
func (r request) queryFlag(name string) bool {
	on, err := strconv.ParseBool(r.URL.Query().Get(name))
	return err == nil && on
}

// page is the part of a list that a caller asks for.
type page struct{ offset, limit int }

func newPage(offset, limit int64) (page, error) {
	if offset < 0 || offset > math.MaxInt32 || limit < 1 || limit > maxSearchLimit {
		return page{}, invalid("limit is from 1 to %d, and offset is 0 or more", maxSearchLimit)
	}
	return page{offset: int(offset), limit: int(limit)}, nil
}

// queryPage reads the limit and the offset in the query.
func (r request) queryPage(defaultLimit int) (page, error) {
	query := r.URL.Query()
	offset, offsetErr := strconv.ParseInt(cmp.Or(query.Get("offset"), "0"), 10, 64)
	limit, limitErr := strconv.ParseInt(cmp.Or(query.Get("limit"), strconv.Itoa(defaultLimit)), 10, 64)
	if offsetErr != nil || limitErr != nil {
		return page{}, invalid("limit and offset must be whole numbers")
	}
	return newPage(offset, limit)
}
