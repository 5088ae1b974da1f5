// Package suggest finds the name that a user probably meant.
package suggest

import "strings"

// Nearest returns the candidate closest to name, or "" if none is close enough to be a likely slip.
func Nearest(name string, candidates []string) string {
	best, bestDistance := "", 1+max(1, (len(name)+1)/3)
	for _, candidate := range candidates {
		d := distance(fold(name), fold(candidate))
		if candidate != name && d < len(name) && (d < bestDistance || (d == bestDistance && candidate < best)) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Hint returns "; did you mean X?" for the nearest candidate, or "".
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// Choice is like Hint, but lists all the candidates where none is near.
func Choice(name string, candidates []string) string {
	if hint := Hint(name, candidates); hint != "" || len(candidates) == 0 {
		return hint
	}
	return "; known: " + strings.Join(candidates, ", ")
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// distance counts the insertions, deletions, substitutions and swaps of neighbours between a and b.
func distance(a, b string) int {
	var beforeLast, last []int
	for i := 0; i <= len(a); i++ {
		row := make([]int, len(b)+1)
		for j := range row {
			if i == 0 || j == 0 {
				row[j] = i + j
				continue
			}
			substitution := last[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(substitution, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], beforeLast[j-2]+1)
			}
		}
		beforeLast, last = last, row
	}
	return last[len(b)]
}
