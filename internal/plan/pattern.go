package plan

import (
	"regexp"
	"slices"
	"strings"
)

// MatchesAny matches as IAM does: * is any text and ? any character.
func MatchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		matched, err := regexp.MatchString("^"+expression+"$", value)
		return matched && err == nil
	})
}
