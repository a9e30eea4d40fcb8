package llm

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"patchbay/internal/sys/network"
)

const (
	// maxRetries is how often a request that was not accepted is repeated.
	maxRetries = 4
	// maxRetryDelay is the longest that a provider may make a person wait. Beyond that they are shown its refusal.
	maxRetryDelay = time.Minute
	// maxRefusalBytes is how much of a refusal's body is read.
	maxRefusalBytes = 64 << 10
	// maxListBytes is far above the longest list of models. Any program may answer on a local port.
	maxListBytes = 32 << 20
)

// api is one way to encode a request and to read its answer.
type api interface {
	// adapt rewrites a tool's schema into a form that the API accepts, or says why it has none.
	adapt(Tool) (Tool, error)
	// body encodes a request.
	body(m *model, request Request) ([]byte, error)
	// events divides the stream of an answer.
	events(stream io.Reader) eventStream
	// newReader returns a reader that fills in the answer.
	newReader(*answer) reader
	// answerPath and modelsPath are where, below the base URL, to ask for an answer and for the list of models.
	answerPath() string
	modelsPath() string
	// headers returns those that every request needs, with the key among them.
	headers(to endpoint) http.Header
}

// post sends a body, and returns the stream of its answer.
func post(ctx context.Context, speaks api, to endpoint, body []byte) (io.ReadCloser, error) {
	return postTo(ctx, speaks, to, speaks.answerPath(), body)
}

// postTo sends a body to a path that is relative to the base URL.
func postTo(ctx context.Context, speaks api, to endpoint, path string, body []byte) (io.ReadCloser, error) {
	request, err := newHTTPRequest(ctx, speaks, to, path)
	if err != nil {
		return nil, err
	}
	request.Method = http.MethodPost
	request.Header.Set("Content-Type", "application/json")
	if err := request.SetBody(body); err != nil {
		return nil, err
	}
	return exchange(to, request, maxRetries)
}

// getModels returns the provider's JSON list of its models.
func getModels(ctx context.Context, speaks api, to endpoint) ([]byte, error) {
	request, err := newHTTPRequest(ctx, speaks, to, speaks.modelsPath())
	if err != nil {
		return nil, err
	}
	list, err := exchange(to, request, 0)
	if err != nil {
		return nil, err
	}
	defer list.Close()
	return io.ReadAll(io.LimitReader(list, maxListBytes))
}

// newHTTPRequest makes a GET request, with the headers and the query that the person's params add.
func newHTTPRequest(ctx context.Context, speaks api, to endpoint, path string) (*retryablehttp.Request, error) {
	base, err := url.Parse(to.baseURL)
	if err != nil {
		return nil, err
	}
	// The path may bring a query of its own, and it replaces the base URL's last segment unless a slash ends that.
	address, err := base.JoinPath("/").Parse(path)
	if err != nil {
		return nil, err
	}
	query := address.Query()
	for name, value := range to.query {
		query.Set(name, value)
	}
	address.RawQuery = query.Encode()

	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = speaks.headers(to)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "patchbay")
	for name, value := range to.headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// exchange returns the body of a successful response, and turns any other response into a statusError.
func exchange(to endpoint, request *retryablehttp.Request, retries int) (io.ReadCloser, error) {
	// A redirect would carry the key to wherever it leads.
	followNone := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: to.transport, CheckRedirect: followNone},
		RetryMax:     retries,
		RetryWaitMin: firstRetryDelay,
		RetryWaitMax: maxRetryDelay,
		CheckRetry:   worthRetrying,
		Backoff:      retryDelay,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	response, err := client.Do(request)
	if fault, namesTheMend := errors.AsType[*network.Error](err); namesTheMend {
		return nil, fault
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // Part of the message is better than none.
	return nil, &statusError{status: response.StatusCode, body: string(body)}
}

// worthRetrying follows the rules of the providers' own SDKs, but gives up at once where waiting would not help.
func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err != nil {
		fault, isKnown := errors.AsType[*network.Error](err)
		willLast := (isKnown && fault.Lasting) || isLocalServerDown(err)
		return ctx.Err() == nil && !willLast, nil
	}
	status := response.StatusCode
	delay, _ := askedDelay(response)
	if status < http.StatusBadRequest || delay > maxRetryDelay {
		return false, nil
	}
	if advice, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		return advice, nil
	}
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true, nil
	}
	return status >= http.StatusInternalServerError, nil
}

// isLocalServerDown reports whether nothing listens at an address on this machine. That takes a person to mend.
func isLocalServerDown(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	if !isNetwork || failure.Op != "dial" {
		return false
	}
	address, isTCP := failure.Addr.(*net.TCPAddr)
	return isTCP && address.IP.IsLoopback()
}

// retryDelay takes the provider's word on how long to wait, and otherwise doubles the delay with each attempt.
func retryDelay(least, most time.Duration, attempt int, response *http.Response) time.Duration {
	if response != nil {
		if delay, asks := askedDelay(response); asks {
			return delay
		}
	}
	return min(least<<attempt, most)
}

// askedDelay prefers the finer header that some providers send to the standard one.
func askedDelay(response *http.Response) (time.Duration, bool) {
	if delay, err := time.ParseDuration(response.Header.Get("Retry-After-Ms") + "ms"); err == nil {
		return delay, true
	}
	return network.RetryAfter(response)
}
