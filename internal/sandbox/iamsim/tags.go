package iamsim

import (
	"maps"
	"regexp"
	"strings"
)

var (
	tagKey   = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]{1,128}$`)
	tagValue = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]{0,256}$`)
)

type tagged interface{ base() *entity }

func without(tags map[string]string, key string) {
	maps.DeleteFunc(tags, func(other, _ string) bool { return strings.EqualFold(key, other) })
}

// addTags adds all of a request's tags or none. Keys that differ only in case are one key.
func (e *entity) addTags(p *params) error {
	merged, seen := maps.Clone(e.Tags), map[string]bool{}
	for _, item := range p.List("Tags") {
		key, value := item.Get("Key"), item.Get("Value")
		folded := strings.ToLower(key)
		switch {
		case !tagKey.MatchString(key) || !tagValue.MatchString(value):
			return invalid("The tag '%s' failed to satisfy constraint: a key has 1 to 128 characters and a value up to 256, each a letter, digit, space or one of _.:/=+-@", key)
		case strings.HasPrefix(folded, "aws:"):
			return badInput("Tag keys beginning with aws: are reserved for system use.")
		case seen[folded]:
			return badInput("Duplicate tag keys found. Please note that Tag keys are case insensitive.")
		}
		without(merged, key)
		merged[key], seen[folded] = value, true
	}
	if len(merged) > 50 {
		return overQuota("The number of tags has reached the maximum limit.")
	}
	e.Tags = merged
	return nil
}

func tag[T tagged](find func(*account, *params) (T, error)) operation {
	return func(a *account, p *params) (reply, error) {
		item, err := find(a, p)
		if err != nil {
			return nil, err
		}
		return nil, item.base().addTags(p)
	}
}

func untag[T tagged](find func(*account, *params) (T, error)) operation {
	return func(a *account, p *params) (reply, error) {
		item, err := find(a, p)
		if err != nil {
			return nil, err
		}
		for _, key := range p.Strings("TagKeys") {
			without(item.base().Tags, key)
		}
		return nil, nil
	}
}

func listTags[T tagged](find func(*account, *params) (T, error)) operation {
	return func(a *account, p *params) (reply, error) {
		item, err := find(a, p)
		if err != nil {
			return nil, err
		}
		return reply{"Tags": item.base().Tags, "IsTruncated": false}, nil
	}
}
