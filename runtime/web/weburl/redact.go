package weburl

import (
	"regexp"
	"strings"
	"sync"
)

// camelCased ends names such as accessKey.
const camelCased = `(?-i:[a-z\d](?:Key|Pass|Pwd|Auth|Sig|Jwt))`

var (
	userinfoPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/?#\s]*@`) })
	secretPattern   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)([?&;#](?:[\w.-]*(?:token|secret|password|passwd|signature|credential|(?:api|access|private|auth)key|sessid|sessionid|session_id|` + camelCased + `)` +
			`|(?:[\w.-]*[_.-])?(?:key|pass|pwd?|auth|authorization|sig|sid|session|jwt|appid))=)[^&#\s"']*[^&#\s"':,;)]`)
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

// Secrets returns the values that Redact would hide in text.
func Secrets(text string) (values []string) {
	for _, match := range userinfoPattern().FindAllString(text, -1) {
		values = append(values, strings.Split(strings.Trim(match, ":/@"), ":")...)
	}
	for _, match := range secretPattern().FindAllStringSubmatch(text, -1) {
		values = append(values, match[0][len(match[1]):])
	}
	return values
}

// IsSecretName reports whether a header, an argument or a field of that name is likely to hold a secret.
func IsSecretName(name string) bool { return secretNamePattern().MatchString(name) }

var secretNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)cookie|token|secret|passw|credential|signature|csrf|xsrf|nonce|session|sessid|(api|access|private|auth).?key|authori[sz]ation|` +
		`authenticat|(^|[^a-z])(key|pass|pwd?|auth|sig|sid|jwt|appid)([^a-z]|$)|` + camelCased + `(?-i:[^a-z]|$)`)
})

// HeaderSecrets returns the secret parts of a request's headers: cookies' values, tokens and the like.
func HeaderSecrets(header map[string][]string) (values []string) {
	for name, lines := range header {
		if !IsSecretName(name) {
			continue
		}
		for part := range strings.SplitSeq(strings.Join(lines, ";"), ";") {
			part = strings.TrimSpace(part)
			if name == "Cookie" {
				_, part, _ = strings.Cut(part, "=")
			}
			values = append(values, part[strings.LastIndexByte(part, ' ')+1:])
		}
	}
	return values
}
