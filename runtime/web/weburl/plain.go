package weburl

import (
	"strconv"
	"strings"
)

// plainByte holds the bytes that the standard leaves as they are in a path, a query and a fragment alike.
var plainByte = func() (set [256]bool) {
	for _, b := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&()*+,;=:@/?#%") {
		set[b] = true
	}
	return set
}()

// resolvePlain resolves the ordinary http links that need no escaping, many times faster than the full parser.
// It returns nil for all others. A fuzz test holds it to the full parser's results.
func resolvePlain(base *URL, ref string) *URL {
	for i := range len(ref) {
		if !plainByte[ref[i]] {
			return nil
		}
	}
	path, suffix := ref, ""
	if i := strings.IndexAny(ref, "?#"); i >= 0 {
		path, suffix = ref[:i], ref[i:]
	}
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		host, rest := cutBefore(path[strings.IndexByte(path, '/')+2:], '/')
		if rest == "" || !isPlainHost(host) || hasDotSegment(rest) {
			return nil
		}
		return FromSerialized(strings.Clone(ref)) // ref may be a slice of a whole page
	}
	if base == nil || !base.IsHTTP() || base.Userinfo != "" || strings.HasPrefix(path, "//") {
		return nil
	}
	if path == "" {
		if strings.HasPrefix(suffix, "?") {
			return FromSerialized(base.Scheme + "://" + base.Host + base.Path + suffix)
		}
		return FromSerialized(base.WithoutFragment().href + suffix)
	}
	folder := ""
	if path[0] != '/' {
		if first, _ := cutBefore(path, '/'); strings.Contains(first, ":") {
			return nil
		}
		folder = base.Path[:strings.LastIndexByte(base.Path, '/')+1]
		for strings.HasPrefix(path, "../") {
			path = path[3:]
			if len(folder) > 1 {
				folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
			}
		}
	}
	if hasDotSegment(path) {
		return nil
	}
	return FromSerialized(base.Scheme + "://" + base.Host + folder + path + suffix)
}

// hasDotSegment errs towards true.
func hasDotSegment(path string) bool {
	return strings.HasPrefix(path, ".") || strings.Contains(path, "/.") ||
		strings.Contains(path, "%2e") || strings.Contains(path, "%2E")
}

func isPlainHost(host string) bool {
	name, port, hasPort := strings.Cut(host, ":")
	if hasPort && (!isCanonicalNumber(port, 65535) || port == "80" || port == "443") {
		return false
	}
	labels, numbers, endsInDigits := 0, 0, false
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || strings.Contains(label, "--") ||
			strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return false
		}
		labels++
		if isCanonicalNumber(label, 255) {
			numbers++
		}
		endsInDigits = label[0] >= '0' && label[0] <= '9'
	}
	return !endsInDigits || (labels == 4 && numbers == 4)
}

func isCanonicalNumber(text string, limit int) bool {
	if text == "" || len(text) > 5 || text[0] < '0' || text[0] > '9' || (text[0] == '0' && text != "0") {
		return false
	}
	n, err := strconv.Atoi(text)
	return err == nil && n <= limit
}
