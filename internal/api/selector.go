package api

import (
	"fmt"
	"regexp"
	"strings"
)

// selector is Kubernetes' equality and existence syntax. Every term must hold.
type selector []term

type term struct {
	key, value        string
	compares, negated bool
}

var termForm = regexp.MustCompile(`^\s*(!?)\s*([\w./-]+)\s*(?:(==|=|!=)\s*([\w.-]*))?\s*$`)

func parseSelector(text string) (selector, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var s selector
	for part := range strings.SplitSeq(text, ",") {
		m := termForm.FindStringSubmatch(part)
		if m == nil || m[1] != "" && m[3] != "" {
			return nil, fmt.Errorf("cannot read %.80q in the selector; write KEY=VALUE, KEY!=VALUE, KEY or !KEY, joined by commas", part)
		}
		s = append(s, term{key: m[2], value: m[4], compares: m[3] != "", negated: m[1] != "" || m[3] == "!="})
	}
	return s, nil
}

func (s selector) matches(labels map[string]string) bool {
	for _, t := range s {
		value, found := labels[t.key]
		if (found && (!t.compares || value == t.value)) == t.negated {
			return false
		}
	}
	return true
}
