package weburl

import (
	"regexp"
	"strings"
	"sync"
)

var (
	userinfoPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/?#\s]*@`) })
	secretPattern   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)([?&;#](?:[\w.-]*(?:token|secret|password|passwd|signature|credential|apikey|sessid|sessionid|session_id)` +
			`|(?:[\w.-]*[_.-])?(?:key|pass|pwd|auth|authorization|sig|sid|session|jwt))=)[^&#\s"']*[^&#\s"':,;)]`)
	})
)

// Redact hides the credentials, and the values of secret-looking parameters, of every URL within text.
func Redact(text string) string {
	if strings.Contains(text, "@") {
		text = userinfoPattern().ReplaceAllString(text, "$1***@")
	}
	if strings.Contains(text, "=") {
		text = secretPattern().ReplaceAllString(text, "$1***")
	}
	return text
}
