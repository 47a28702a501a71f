package sfnsim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// definition has only what the interpreter can run; parse refuses the rest by name.
type definition struct {
	Comment, StartAt string
	TimeoutSeconds   int
	States           map[string]*state
}

type state struct {
	Type, Comment, Next string
	End                 bool

	Resource       string
	TimeoutSeconds int
	Retry          []retrier
	Catch          []catcher
	ResultPath     path
	Result         json.RawMessage

	Choices []choice
	Default string

	Seconds     *int
	SecondsPath path

	Error, Cause string
}

type retrier struct {
	Comment                      string
	ErrorEquals                  []string
	IntervalSeconds, BackoffRate float64
	MaxDelaySeconds              float64
	MaxAttempts                  *int
	JitterStrategy               string
}

type catcher struct {
	Comment, Next string
	ErrorEquals   []string
	ResultPath    path
}

type choice struct {
	Comment, Next                                      string
	Variable                                           path
	StringEquals                                       *string
	BooleanEquals, IsPresent                           *bool
	NumericEquals, NumericGreaterThan, NumericLessThan *float64
}

// members lists what each type of state may have besides Type and Comment.
var members = map[string][]string{
	"Task":    {"Next", "End", "Resource", "TimeoutSeconds", "Retry", "Catch", "ResultPath"},
	"Pass":    {"Next", "End", "Result", "ResultPath"},
	"Wait":    {"Next", "End", "Seconds", "SecondsPath"},
	"Choice":  {"Choices", "Default"},
	"Fail":    {"Error", "Cause"},
	"Succeed": {},
}

func parse(text string) (*definition, error) {
	d := &definition{}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var raw struct {
		States map[string]map[string]json.RawMessage
	}
	if err := errors.Join(decoder.Decode(d), json.Unmarshal([]byte(text), &raw)); err != nil {
		return nil, fmt.Errorf("the definition is malformed, or uses a feature that the sandbox lacks: %w", err)
	}
	if d.States[d.StartAt] == nil {
		return nil, fmt.Errorf("StartAt names no state: %q", d.StartAt)
	}
	for _, name := range slices.Sorted(maps.Keys(d.States)) {
		if err := d.check(d.States[name], slices.Sorted(maps.Keys(raw.States[name]))); err != nil {
			return nil, fmt.Errorf("state %s: %w", name, err)
		}
	}
	return d, nil
}

func (d *definition) check(s *state, given []string) error {
	if s == nil || members[s.Type] == nil {
		return errors.New("the sandbox runs only Task, Pass, Wait, Choice, Succeed and Fail states")
	}
	allowed := members[s.Type]
	for _, name := range given {
		if name != "Type" && name != "Comment" && !slices.Contains(allowed, name) {
			return fmt.Errorf("a %s state cannot have %s", s.Type, name)
		}
	}
	switch {
	case slices.Contains(allowed, "Next") && s.End == (s.Next != ""):
		return errors.New("it needs either Next or End")
	case s.Type == "Task" && !lambdaARN.MatchString(s.Resource):
		return fmt.Errorf("the sandbox runs only Tasks on a Lambda function's ARN, not %q", s.Resource)
	case s.Type == "Wait" && (s.Seconds == nil) == (s.SecondsPath == nil):
		return errors.New("it needs either Seconds or SecondsPath")
	case s.Type == "Choice" && len(s.Choices) == 0:
		return errors.New("it needs Choices")
	}
	targets := slices.DeleteFunc([]string{s.Next, s.Default}, func(name string) bool { return name == "" })
	for _, c := range s.Choices {
		if c.Variable == nil || c.tests() != 1 {
			return errors.New("a choice needs a Variable and one comparison")
		}
		targets = append(targets, c.Next)
	}
	for i, c := range s.Catch {
		if err := checkErrors(c.ErrorEquals, i == len(s.Catch)-1); err != nil {
			return err
		}
		targets = append(targets, c.Next)
	}
	for i, r := range s.Retry {
		if !slices.Contains([]string{"", "NONE", "FULL"}, r.JitterStrategy) {
			return fmt.Errorf("unknown JitterStrategy %q", r.JitterStrategy)
		}
		if err := checkErrors(r.ErrorEquals, i == len(s.Retry)-1); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(targets, func(name string) bool { return d.States[name] == nil }); i >= 0 {
		return fmt.Errorf("there is no state %q", targets[i])
	}
	return nil
}

var lambdaARN = regexp.MustCompile(`^arn:[\w-]+:lambda:[\w-]+:\d{12}:function:.+$`)

func checkErrors(names []string, last bool) error {
	if len(names) == 0 || (slices.Contains(names, "States.ALL") && (len(names) > 1 || !last)) {
		return errors.New("ErrorEquals must not be empty, and States.ALL must come alone and last")
	}
	return nil
}

func (c choice) tests() (n int) {
	for _, given := range []bool{
		c.StringEquals != nil, c.BooleanEquals != nil, c.IsPresent != nil,
		c.NumericEquals != nil, c.NumericGreaterThan != nil, c.NumericLessThan != nil,
	} {
		if given {
			n++
		}
	}
	return n
}

func (c choice) matches(data json.RawMessage) (bool, *Failure) {
	raw := c.Variable.get(data)
	if c.IsPresent != nil {
		return *c.IsPresent == (raw != nil), nil
	}
	var v any
	if json.Unmarshal(raw, &v) != nil {
		return false, &Failure{errRuntime, fmt.Sprintf("Invalid path '%s': The choice state's condition path references an invalid value.", c.Variable)}
	}
	switch v := v.(type) {
	case string:
		return c.StringEquals != nil && v == *c.StringEquals, nil
	case bool:
		return c.BooleanEquals != nil && v == *c.BooleanEquals, nil
	case float64:
		return (c.NumericEquals != nil && v == *c.NumericEquals) ||
			(c.NumericGreaterThan != nil && v > *c.NumericGreaterThan) ||
			(c.NumericLessThan != nil && v < *c.NumericLessThan), nil
	}
	return false, nil
}

// path is a JSONPath of plain names, such as $.a.b. It is nil if it was left out.
type path []string

var plainPath = regexp.MustCompile(`^"\$(\.\w+)*"$`)

func (p *path) UnmarshalJSON(raw []byte) error {
	if !plainPath.Match(raw) {
		return fmt.Errorf("the path %s is not of the form $.a.b", raw)
	}
	*p = strings.Split(string(bytes.Trim(raw, `"`)), ".")[1:]
	return nil
}

func (p path) String() string { return strings.Join(append([]string{"$"}, p...), ".") }

// get is nil where there is nothing.
func (p path) get(data json.RawMessage) json.RawMessage {
	for _, name := range p {
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) != nil {
			return nil
		}
		data = object[name]
	}
	return data
}

// put returns data with the result at the path, or nil if something other than an object is in the way.
func (p path) put(data, result json.RawMessage) json.RawMessage {
	if len(p) == 0 {
		return result
	}
	object := map[string]json.RawMessage{}
	if data != nil && (json.Unmarshal(data, &object) != nil || object == nil) {
		return nil
	}
	if object[p[0]] = p[1:].put(object[p[0]], result); object[p[0]] == nil {
		return nil
	}
	merged, _ := json.Marshal(object) // the parts are valid JSON
	return merged
}
