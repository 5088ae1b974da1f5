package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
)

// Client implements fetch.Shared over HTTP. While the server is down it answers as an empty cache would.
type Client struct {
	base, token string
	log         *slog.Logger
	http        *http.Client

	mu sync.Mutex
	// retryAt is zero while the server is well, and pause is the time until then.
	retryAt time.Time
	pause   time.Duration
}

const firstPause, longestPause = 5 * time.Second, 5 * time.Minute

// NewClient checks the server's address, and sends nothing yet.
func NewClient(address, token string, log *slog.Logger) (*Client, error) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("want the address of scrape serve, such as http://host:8700; its token goes in SCRAPE_TOKEN")
	}
	return &Client{base: strings.TrimSuffix(address, "/"), token: token, log: log, http: &http.Client{
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, TLSHandshakeTimeout: 5 * time.Second,
			MaxConnsPerHost: 64, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, ResponseHeaderTimeout: claimLife + 5*time.Second,
		},
		Timeout:       2 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Get implements fetch.Shared.
func (c *Client) Get(ctx context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time) {
	return c.call(ctx, http.MethodGet, key, "?after="+after.UTC().Format(time.RFC3339Nano), nil)
}

// Claim implements fetch.Shared.
func (c *Client) Claim(ctx context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time) {
	return c.call(ctx, http.MethodPost, key, "/claim?after="+after.UTC().Format(time.RFC3339Nano), nil)
}

// Put implements fetch.Shared.
func (c *Client) Put(ctx context.Context, key cache.Key, entry *cache.Entry) {
	var record codec.Encoder
	entry.Encode(&record)
	c.call(ctx, http.MethodPut, key, "", record)
}

// Release implements fetch.Shared.
func (c *Client) Release(ctx context.Context, key cache.Key) {
	c.call(ctx, http.MethodDelete, key, "/claim", nil)
}

func (c *Client) call(ctx context.Context, method string, key cache.Key, suffix string, body []byte) (*cache.Entry, time.Time) {
	c.mu.Lock()
	isPaused := time.Now().Before(c.retryAt)
	c.mu.Unlock()
	if isPaused {
		return nil, time.Time{}
	}
	entry, runEnd, err := c.exchange(ctx, method, fmt.Sprintf("%s%s%x%s", c.base, routePrefix, key[:], suffix), body)
	if ctx.Err() == nil {
		c.noteHealth(err)
	}
	return entry, runEnd
}

func (c *Client) exchange(ctx context.Context, method, target string, body []byte) (entry *cache.Entry, runEnd time.Time, err error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, runEnd, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, runEnd, errors.Unwrap(err)
	}
	defer response.Body.Close()
	runEnd, err = time.Parse(time.RFC3339Nano, response.Header.Get(runEndHeader))
	switch status := response.StatusCode; {
	case status == http.StatusNoContent:
		return nil, runEnd, nil
	case status == http.StatusUnauthorized:
		return nil, runEnd, errors.New("it refuses the token; set SCRAPE_TOKEN to the server's")
	case status == http.StatusForbidden:
		return nil, runEnd, errors.New("it does not answer to this name; start it with --host NAME")
	case status != http.StatusOK || err != nil:
		return nil, runEnd, fmt.Errorf("it answers %s, and not as this version's scrape serve would", response.Status)
	}
	entry, err = readEntry(response.Body)
	return entry, runEnd, err
}

func (c *Client) noteHealth(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch wasWell := c.retryAt.IsZero(); {
	case err == nil && !wasWell:
		c.retryAt, c.pause = time.Time{}, 0
		c.log.Info("the team cache answers again")
	case err != nil && time.Now().After(c.retryAt):
		c.pause = min(max(2*c.pause, firstPause), longestPause)
		c.retryAt = time.Now().Add(c.pause)
		if wasWell {
			c.log.Warn("the team cache is unavailable; carrying on without it", "server", c.base, "error", err.Error())
		}
	}
}
