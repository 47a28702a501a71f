package ekssim

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// paging is where a list call is, and how much it wants.
type paging struct {
	NextToken  string
	MaxResults *int
}

// list answers with one page of items, which are in the order of their keys.
func list[T any](s *Service, c *call, field string, items []T, key func(T) string) (object, error) {
	query := c.query()
	at := paging{NextToken: query.Get("nextToken")}
	if text := query.Get("maxResults"); text != "" {
		n, _ := strconv.Atoi(text) // zero is refused below
		at.MaxResults = &n
	}
	if err := c.decode(&at); err != nil {
		return nil, err
	}
	wanted := valueOr(at.MaxResults, 100)
	if wanted < 1 || wanted > 100 {
		return nil, invalidParameter("maxResults must be between 1 and 100")
	}
	// A token holds the last key served, so that a deletion between pages hides nothing.
	raw, err := base64.RawURLEncoding.DecodeString(at.NextToken)
	kind, after, _ := strings.Cut(string(raw), ":")
	if err != nil || (at.NextToken != "" && kind != "page" && kind != "empty") {
		return nil, invalidParameter("The nextToken is not valid.")
	}
	if kind != "empty" {
		if _, ok := s.w.Strike(FaultEmptyPages, c.Target()); ok {
			return object{field: []T{}, "nextToken": pageToken("empty", after)}, nil
		}
	}
	for len(items) > 0 && after != "" && key(items[0]) <= after {
		items = items[1:]
	}
	n := min(wanted, len(items))
	if _, ok := s.w.Strike(FaultSmallPages, c.Target()); ok {
		n = min(n, 2)
	}
	out := object{field: append([]T{}, items[:n]...)}
	if n < len(items) {
		out["nextToken"] = pageToken("page", key(items[n-1]))
	}
	return out, nil
}

func pageToken(kind, after string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(kind + ":" + after))
}

func (s *Service) listNames(c *call, field string, names []string) (any, error) {
	return list(s, c, field, names, itself)
}

func itself(name string) string { return name }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func sortedValues[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range sortedKeys(m) {
		values = append(values, m[key])
	}
	return values
}

// reordered is a set as EKS gives it back: never nil, and seldom in the order sent or sorted.
func reordered(items []string) []string {
	out := append([]string{}, items...)
	slices.Sort(out)
	out = slices.Compact(out)
	slices.Reverse(out)
	return out
}

func sameSet(a, b []string) bool { return slices.Equal(reordered(a), reordered(b)) }

// merged is a new map: base with add, and without remove.
func merged(base, add map[string]string, remove []string) map[string]string {
	out := make(map[string]string, len(base)+len(add))
	maps.Copy(out, base)
	maps.Copy(out, add)
	for _, key := range remove {
		delete(out, key)
	}
	return out
}
