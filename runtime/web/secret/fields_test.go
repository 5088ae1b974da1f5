package secret

import (
	"testing"

	. "scrape/runtime/testenv"
)

func TestSecretFieldsAreMaskedHoweverTheyAreWritten(t *testing.T) {
	for text, want := range map[string]string{
		`user=ann&ctl00$txtPassword=a%20b&j:password=c&n=1`:           `user=ann&ctl00$txtPassword=***&j:password=***&n=1`,
		`http://ann:pw@a.test/?q=1#access_token=x`:                    `http://***@a.test/?q=1#access_token=***`,
		`{"password": "a\"b\\", "n": 1, "secret":123456,"auth":null}`: `{"password": "***", "n": 1, "secret":***,"auth":null}`,
		`{"a":{"auth":{"v":["x",{}]},"tokens":["y"],"b":"c"}}`:        `{"a":{"auth":***,"tokens":***,"b":"c"}}`,
		`{"variables":"{\"password\":\"x\\\"y\",\"n\":1}"}`:           `{"variables":"{\"password\":\"***\",\"n\":1}"}`,
		`v=%7B%22password%22%3A%22x%5C%22y%22%2C%22n%22%3A1%7D&n=2`:   `v=%7B%22password%22%3A%22***%22%2C%22n%22%3A1%7D&n=2`,
		"; name=\"password\"\r\n\r\nx y\r\n--":                        "; name=\"password\"\r\n\r\n***\r\n--",
	} {
		Equal(t, text, MaskFields(text), want)
	}
}

func FuzzFields(f *testing.F) {
	f.Add(`a=1&token=%7B%22password%22%3A%22x&{"auth":{"key":"\`)
	f.Fuzz(func(_ *testing.T, text string) { MaskFields(text) })
}
