package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxProblems keeps a report readable, and small enough to store.
const maxProblems = 50

// Problem is one error or warning, and where it is.
type Problem struct {
	Path    string `json:"path,omitzero"`
	Line    int    `json:"line,omitzero"` // 0 when the document has no source text
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Problems is the error for bad input: all that is wrong with it, in line order.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// report orders the problems and cuts the list to maxProblems.
func (ps Problems) report() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if len(ps) > maxProblems {
		return append(ps[:maxProblems:maxProblems], Problem{Message: "there are more; fix these and try again"})
	}
	return ps
}

// shown quotes a user's text for a message, cut short and safe for a terminal.
func shown[S ~string](s S) string {
	const most = 80
	if len(s) > most {
		return strconv.Quote(strings.ToValidUTF8(string(s[:most]), "")) + "..."
	}
	return strconv.Quote(string(s))
}

// keyPath is the path of a field or map entry.
func keyPath(parent, key string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`.[]"`, r) }
	switch {
	case key == "" || len(key) > 80 || strings.ContainsFunc(key, odd):
		return parent + "[" + shown(key) + "]"
	case parent == "":
		return key
	}
	return parent + "." + key
}

// itemPath is the path of a list's item.
func itemPath(parent string, i int) string { return parent + "[" + strconv.Itoa(i) + "]" }

// nearestName is the name that word most likely stands for, and whether the two are close.
func nearestName(word string, names []string) (best string, near bool) {
	word = foldSpelling(word[:min(len(word), 64)])
	least := -1
	for _, name := range names {
		folded := foldSpelling(name)
		d := editDistance(word, folded)
		if len(word) >= 4 && (strings.Contains(folded, word) || strings.Contains(word, folded)) {
			d = min(d, 2)
		}
		if least < 0 || d < least {
			best, least = name, d
		}
	}
	return best, least >= 0 && least <= max(2, len(word)/3)
}

// editDistance is the Levenshtein distance in bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			swap := diagonal
			if a[i] != b[j] {
				swap++
			}
			diagonal = row[j+1]
			row[j+1] = min(swap, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// foldSpelling makes NoSchedule, no-schedule and NO_SCHEDULE the same.
func foldSpelling(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(s))
}

// spelledAs finds the choice that s is a spelling of.
func spelledAs(s string, choices []string) (string, bool) {
	folded := foldSpelling(s)
	for _, choice := range choices {
		if foldSpelling(choice) == folded {
			return choice, true
		}
	}
	return s, false
}
