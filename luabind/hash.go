package luabind

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/settings/option"
	"scrape/runtime/web/secret"
)

var hashes = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

func hashFunctions() functions {
	all := functions{"hmac": hashHMAC}
	for name, start := range hashes {
		all[name] = func(c *call) int { return c.digest(start(), 1) }
	}
	return all
}

func hashHMAC(c *call) int {
	name, err := option.OneOf(c.in.settingValue(c.arg(1), 1), slices.Sorted(maps.Keys(hashes))...)
	if err != nil { // the value may be a key that is in the wrong place, and so is not shown
		c.mistake(`%s: the first argument is "md5", "sha1", "sha256" or "sha512", as in hash.hmac("sha256", key, text)`, c.name)
	}
	return c.digest(hmac.New(hashes[name], []byte(c.text(2, "key"))), 3)
}

// digest gives that of the nth argument, in the form that the next one names.
func (c *call) digest(sum hash.Hash, n int) int {
	c.atMost(n + 1)
	sum.Write([]byte(c.text(n, "text")))
	form := c.word(n+1, "form", "hex", "base64", "raw")
	return c.give(lua.LString(map[string]func([]byte) string{
		"hex": hex.EncodeToString, "base64": base64.StdEncoding.EncodeToString, "raw": func(digest []byte) string { return string(digest) },
	}[form](sum.Sum(nil))))
}

// word reads one of some words, or nil for the first of them.
func (c *call) word(n int, parameter string, words ...string) string {
	if c.arg(n) == lua.LNil {
		return words[0]
	}
	word, err := option.OneOf(c.in.settingValue(c.arg(n), 1), words...)
	c.valid(parameter, err)
	return word
}

func base64Encode(c *call) int {
	c.atMost(2)
	text, encoding := c.text(1, "text"), base64.StdEncoding
	if c.word(2, "alphabet", "standard", "url") == "url" {
		encoding = base64.RawURLEncoding
	}
	encoded := encoding.EncodeToString([]byte(text))
	if secret.MaskValues(text) != text { // as in a header for basic authentication
		secret.Add(encoded)
	}
	return c.give(lua.LString(encoded))
}

// toStandardBase64 lets decode take either alphabet, over any number of lines.
var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "")

func base64Decode(c *call) int {
	c.atMost(1)
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(toStandardBase64.Replace(c.text(1, "text")), "="))
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(lua.LString(decoded))
}
