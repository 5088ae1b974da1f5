package curl

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
)

// part is a field of -F.
type part struct{ name, value, contentType string }

// takePart reads "name=value", and with hasSyntax also curl's quotes and ";type=".
func (a *arguments) takePart(field string, hasSyntax bool) error {
	name, value, isNamed := strings.Cut(field, "=")
	p, rest := part{name: name, value: value}, ""
	switch {
	case !isNamed:
		return errors.New("a field is written as name=value")
	case !hasSyntax:
	case strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<"):
		return errReadsFile
	case strings.HasPrefix(value, `"`) && strings.Count(value, `"`) > 1:
		end := strings.LastIndexByte(value, '"')
		p.value, rest = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(value[1:end]), strings.TrimPrefix(value[end+1:], ";")
	default:
		p.value, rest, _ = strings.Cut(value, ";")
		p.value = strings.TrimSpace(p.value)
	}
	contentType, isType := strings.CutPrefix(strings.TrimSpace(rest), "type=")
	if rest != "" && !isType {
		return errors.New("of what may follow a ; in a field, only type= is known; if the ; is part of the value, use --form-string")
	}
	p.contentType = contentType
	a.parts = append(a.parts, p)
	return nil
}

// multipartBody takes its boundary from the fields, so that the same command makes the same request, which the cache can answer.
func multipartBody(parts []part) (body, contentType string) {
	boundary := fmt.Sprintf("------------------------%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
	escapes := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")
	var out strings.Builder
	for _, p := range parts {
		out.WriteString("--" + boundary + "\r\nContent-Disposition: form-data; name=\"" + escapes.Replace(p.name) + "\"\r\n")
		if p.contentType != "" {
			out.WriteString("Content-Type: " + p.contentType + "\r\n")
		}
		out.WriteString("\r\n" + p.value + "\r\n")
	}
	return out.String() + "--" + boundary + "--\r\n", "multipart/form-data; boundary=" + boundary
}
