package fetch

import (
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func TestTokensInStoredValues(t *testing.T) {
	for _, c := range [][3]string{
		{"local:token", "abc", "abc"}, {"session:page", "4", ""}, {"local:id", "eyJhbGc", "eyJhbGc"},
		{"local:user", `{"name":"ann","page":4,"access_token":"abc"}`, "abc"},
		{"local:persist:root", `{"user":"{\"jwt\":[\"abc\"]}"}`, "abc"},
	} {
		Equal(t, c[0], strings.Join(tokensIn(c[0], c[1]), " "), c[2])
	}
}
