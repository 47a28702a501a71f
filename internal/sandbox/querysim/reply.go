package querysim

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Error is a refusal, as AWS words it.
type Error struct {
	Status        int
	Code, Message string
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Errorf returns a refusal with status 400.
func Errorf(code, format string, args ...any) error {
	return &Error{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

// Reply is the elements of an answer, by name. Values are encoded by
// encoding/xml; a name such as "vpcSet>item" wraps a list.
type Reply map[string]any

// Dialect is one service's variety of the protocol.
type Dialect struct {
	Namespace string
	// EC2 has no result wrapper, and its own form of error.
	EC2 bool
	// The service's spelling of sim.Throttled, sim.Denied and sim.Internal.
	Throttled, Denied, Internal Error
}

// Standard is the dialect of every service but EC2.
func Standard(namespace string) Dialect {
	return Dialect{
		Namespace: namespace,
		Throttled: Error{Status: http.StatusBadRequest, Code: "Throttling"},
		Denied:    Error{Status: http.StatusForbidden, Code: "AccessDenied"},
		Internal:  Error{Status: http.StatusInternalServerError, Code: "InternalFailure"},
	}
}

// Identify fills in a request's operation, and its resource from the first of
// the given parameters that it has.
func Identify(r *sim.Request, resourceParams ...string) {
	p := Parse(r)
	r.Operation, r.Resource = p.Get("Action"), p.First(resourceParams...)
	r.Write = !slices.ContainsFunc([]string{"Describe", "Get", "List", "AssumeRole"}, func(verb string) bool {
		return strings.HasPrefix(r.Operation, verb)
	})
}

// Unknown refuses an operation that is not simulated.
func Unknown(r *sim.Request) error {
	return Errorf("InvalidAction", "The sandbox does not simulate the action %q of %s.", r.Operation, r.Service)
}

// Answer encodes the outcome of a call.
func (d Dialect) Answer(r *sim.Request, requestID string, reply Reply, err error) sim.Response {
	var body []byte
	if err == nil {
		body, err = d.encode(r.Operation, requestID, reply)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return d.Refuse(requestID, refusal.Status, refusal.Code, refusal.Message)
	}
	if err != nil {
		return d.Refuse(requestID, http.StatusInternalServerError, sim.Internal, err.Error())
	}
	return sim.Response{Status: http.StatusOK, Header: header(requestID), Body: body}
}

func (d Dialect) encode(operation, requestID string, reply Reply) ([]byte, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, `%s<%sResponse xmlns="%s">`, xml.Header, operation, d.Namespace)
	if d.EC2 {
		fmt.Fprintf(&b, "<requestId>%s</requestId>", requestID)
	} else {
		fmt.Fprintf(&b, "<%sResult>", operation)
	}
	enc := xml.NewEncoder(&b)
	for _, name := range slices.Sorted(maps.Keys(reply)) {
		if reply[name] == "" {
			continue
		}
		wrapper, item, wrapped := strings.Cut(name, ">")
		if wrapped {
			b.WriteString("<" + wrapper + ">")
		} else {
			item = name
		}
		if err := enc.EncodeElement(reply[name], Element(item)); err != nil {
			return nil, err
		}
		if wrapped {
			b.WriteString("</" + wrapper + ">")
		}
	}
	if !d.EC2 {
		fmt.Fprintf(&b, "</%sResult><ResponseMetadata><RequestId>%s</RequestId></ResponseMetadata>", operation, requestID)
	}
	fmt.Fprintf(&b, "</%sResponse>", operation)
	return b.Bytes(), nil
}

// Refuse encodes an error.
func (d Dialect) Refuse(requestID string, status int, code, message string) sim.Response {
	switch code {
	case sim.Throttled:
		status, code = d.Throttled.Status, d.Throttled.Code
	case sim.Denied:
		status, code = d.Denied.Status, d.Denied.Code
	case sim.Internal:
		status, code = d.Internal.Status, d.Internal.Code
	}
	detail := "<Code>" + escape(code) + "</Code><Message>" + escape(message) + "</Message>"
	body := "<Response><Errors><Error>" + detail + "</Error></Errors><RequestID>" + requestID + "</RequestID></Response>"
	if !d.EC2 {
		blame := "Sender"
		if status >= http.StatusInternalServerError {
			blame = "Receiver"
		}
		body = fmt.Sprintf(`<ErrorResponse xmlns="%s"><Error><Type>%s</Type>%s</Error><RequestId>%s</RequestId></ErrorResponse>`,
			d.Namespace, blame, detail, requestID)
	}
	return sim.Response{Status: status, Header: header(requestID), Body: []byte(xml.Header + body), ErrorCode: code, ErrorMessage: message}
}

func header(requestID string) http.Header {
	return http.Header{"Content-Type": {"text/xml;charset=UTF-8"}, "X-Amzn-Requestid": {requestID}}
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder never fails to write
	return b.String()
}

// Element is the start of an element with the name.
func Element(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }

// Time is a time as the query services write it.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Tags are written as the members of a list, in the order of their keys.
type Tags map[string]string

// MarshalXML implements xml.Marshaler.
func (t Tags) MarshalXML(enc *xml.Encoder, start xml.StartElement) error {
	type tag struct{ Key, Value string }
	var list struct {
		Members []tag `xml:"member"`
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		list.Members = append(list.Members, tag{key, t[key]})
	}
	return enc.EncodeElement(list, start)
}

// Page cuts the page that a marker points to out of a list, and returns the next marker.
func Page[T any](all []T, marker string, size int) (page []T, next string, err error) {
	start := 0
	if marker != "" {
		if start, err = strconv.Atoi(marker); err != nil || start < 0 {
			return nil, "", Errorf("ValidationError", "Invalid marker %q.", marker)
		}
	}
	if size < 1 {
		return nil, "", Errorf("ValidationError", "The page size must be at least 1.")
	}
	page = all[min(start, len(all)):]
	if len(page) > size {
		return page[:size], strconv.Itoa(start + size), nil
	}
	return page, "", nil
}
