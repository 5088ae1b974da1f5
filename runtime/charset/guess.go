package charset

import "unicode/utf8"

// Guess picks the charset of a body that declares none.
func Guess(body []byte) Charset {
	if utf8.Valid(body) && !isASCII(body) {
		return UTF8
	}
	return Windows1252
}
