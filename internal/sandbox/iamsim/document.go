package iamsim

import (
	"encoding/json"
	"net/url"
	"strings"
	"unicode"
)

// document is a policy's JSON. IAM returns it URL-encoded.
type document string

// MarshalText implements encoding.TextMarshaler.
func (d document) MarshalText() ([]byte, error) {
	return []byte(strings.ReplaceAll(url.QueryEscape(string(d)), "+", "%20")), nil
}

// size is what counts against a quota: everything but white space.
func size(text string) int {
	n := 0
	for _, c := range text {
		if !unicode.IsSpace(c) {
			n++
		}
	}
	return n
}

type parsedPolicy struct{ Statement oneOrMany[statement] }

type statement struct {
	Effect                                   string
	Principal                                principal
	Action, NotAction, Resource, NotResource oneOrMany[string]
	Condition                                map[string]map[string]oneOrMany[scalar]
}

// oneOrMany is a list, which a policy may write as its only member.
type oneOrMany[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}

// scalar is a condition's value, which may be a string, a number or a boolean.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

type principal map[string]oneOrMany[string]

// UnmarshalJSON implements json.Unmarshaler.
func (p *principal) UnmarshalJSON(data []byte) error {
	if string(data) == `"*"` {
		*p = principal{"AWS": {"*"}}
		return nil
	}
	return json.Unmarshal(data, (*map[string]oneOrMany[string])(p))
}

func parsePolicy(text string) (parsedPolicy, error) {
	var doc parsedPolicy
	if err := json.Unmarshal([]byte(text), &doc); err != nil || len(doc.Statement) == 0 {
		return doc, malformed("Syntax errors in policy.")
	}
	for _, st := range doc.Statement {
		if st.Effect != "Allow" && st.Effect != "Deny" || len(st.Action)+len(st.NotAction) == 0 {
			return doc, malformed("Policy statement must contain an effect and actions.")
		}
	}
	return doc, nil
}

func checkTrust(text string) error {
	doc, err := parsePolicy(text)
	if err != nil {
		return err
	}
	for _, st := range doc.Statement {
		if len(st.Principal) == 0 || len(st.Resource) > 0 {
			return malformed("A trust policy's statement must have a Principal and no Resource.")
		}
	}
	if size(text) > maxTrustSize {
		return overQuota("Cannot exceed quota for ACLSizePerRole: %d", maxTrustSize)
	}
	return nil
}

// checkPermissions also refuses resources in another partition, as IAM does.
func (a *account) checkPermissions(text string) error {
	doc, err := parsePolicy(text)
	if err != nil {
		return err
	}
	for _, st := range doc.Statement {
		if len(st.Principal) > 0 || len(st.Resource)+len(st.NotResource) == 0 {
			return malformed("Policy statement must contain resources, and should not specify a principal.")
		}
		for _, resource := range st.Resource {
			parts := strings.Split(resource, ":")
			switch {
			case resource == "*":
			case parts[0] != "arn" || len(parts) < 3:
				return malformed("Resource %s must be in ARN format or \"*\".", resource)
			case parts[1] != a.partition && parts[1] != "*":
				return malformed("Partition %q is not valid for resource %q.", parts[1], resource)
			}
		}
	}
	return nil
}
