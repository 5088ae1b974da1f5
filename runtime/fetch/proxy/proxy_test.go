package proxy

import (
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func TestEnvironmentIsReadOrRefused(t *testing.T) {
	for _, name := range strings.Fields("HTTP_PROXY HTTPS_PROXY https_proxy ALL_PROXY all_proxy NO_PROXY no_proxy") {
		t.Setenv(name, "")
	}
	for value, want := range map[string]string{
		"http://p.test:1\r": "http://p.test:1", " p.test:1": "http://p.test:1", "http://user:50%25off@p.test:1": "http://p.test:1",
		"http://user:50%off@p.test:1": "refused", "socks4://p.test:1": "refused", "http://p.test:x": "refused", `"http://p.test:1"`: "refused",
	} {
		t.Setenv("http_proxy", value)
		got := "refused"
		if pool, err := NewPool(nil, Policy{}); err == nil {
			picked, _, err := pool.Pick("http", "site.test")
			Must(t, err)
			got = picked.Name()
		} else {
			Equal(t, "the error names the variable alone", strings.HasPrefix(err.Error(), "http_proxy: ") && !strings.Contains(err.Error(), "50%"), true)
		}
		Equal(t, value, got, want)
	}
}
