package dynamosim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

type fixture struct {
	*Service
	t       testing.TB
	records []string
}

func setup(t testing.TB) *fixture {
	f := &fixture{Service: New(sim.New(1)), t: t}
	f.w.Add(f.Service)
	err := errors.Join(
		f.Deploy(sim.Scope{Account: sim.Account, Region: "us-east-1"}, Table{
			Name: "things", PartitionKey: "pk", SortKey: "sk", TTL: "expires",
			Indexes: []Index{{Name: "due", PartitionKey: "q", SortKey: "due", Include: []string{"shown"}}},
		}),
		f.Subscribe(sim.Account, "things", func(r Record) { f.records = append(f.records, r.EventName+" "+r.Keys["pk"]) }),
	)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// call sends the members of a request, with single quotes for double, and answers likewise.
func (f *fixture) call(operation, members string, args ...any) string {
	body := strings.ReplaceAll(fmt.Sprintf("{'TableName':'things',"+members+"}", args...), "'", `"`)
	req, _ := http.NewRequest(http.MethodPost, "http://127.0.0.1/", strings.NewReader(body))
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=key/20261225/eu-west-1/dynamodb/aws4_request")
	req.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	resp, err := f.w.RoundTrip(req)
	if err != nil {
		f.t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	out, _ := io.ReadAll(resp.Body)
	return strings.ReplaceAll(string(out), `"`, "'")
}

func (f *fixture) want(got, part string) {
	f.t.Helper()
	if !strings.Contains(got, part) || (strings.Contains(got, "Exception") && strings.HasPrefix(part, "{")) {
		f.t.Errorf("got  %.400s\nwant %s", got, part)
	}
}

const (
	key    = "'pk':{'S':'a'},'sk':{'S':'b'}"
	sample = key + ",'n':{'N':'1.30'},'s':{'S':'hello'},'l':{'L':[{'N':'0'},{'N':'1'},{'N':'2'}]},'m':{'M':{}},'ss':{'SS':['y','x']}"
)

func expressionValues(expression string) string {
	var given []string
	for name, v := range map[string]string{
		":one": "{'N':'1'}", ":ten": "{'N':'1e1'}", ":he": "{'S':'he'}", ":xs": "{'SS':['x']}",
		":none": "{'L':[]}", ":big": "{'N':'9007199254740993'}",
	} {
		if strings.Contains(expression, name) {
			given = append(given, "'"+name+"':"+v)
		}
	}
	if given == nil {
		return ""
	}
	return ",'ExpressionAttributeValues':{" + strings.Join(given, ",") + "}"
}

func TestConditions(t *testing.T) {
	const yes, no = "{}", "ConditionalCheckFailed"
	for expression, want := range map[string]string{
		"n > :one and n < :ten":                        yes,
		"n between :one and :ten":                      yes,
		"n = :one OR n = :ten":                         no,
		"n <> :one OR n = :one AND n = :ten":           yes,
		"(n <> :one OR n = :one) AND n = :ten":         no,
		"NOT absent = :one AND absent <> :one":         yes,
		"absent < :one":                                no,
		"s >= :one":                                    no,
		"l[1] IN (:ten, :one)":                         yes,
		"begins_with(s, :he) AND contains(l, :one)":    yes,
		"size(l) > :one AND attribute_not_exists(m.x)": yes,
		"attribute_exists(l[3])":                       no,
		"status = :one":                                "reserved keyword: status",
		"#x = :one":                                    "not defined: #x",
		"n = :one n":                                   "Syntax error",
		"n =":                                          "Syntax error",
		"((n = :one))":                                 "redundant parentheses",
		"nothing(n)":                                   "Invalid function name",
		"":                                             "can not be empty",
	} {
		t.Run(expression, func(t *testing.T) {
			f := setup(t)
			f.call("PutItem", "'Item':{%s}", sample)
			f.want(f.call("DeleteItem", "'Key':{%s},'ConditionExpression':'%s'%s", key, expression, expressionValues(expression)), want)
			if deleted := len(f.records) == 2; deleted != (want == yes) {
				t.Errorf("deleted: %v", deleted)
			}
		})
	}
}

func TestUpdates(t *testing.T) {
	for expression, want := range map[string]string{
		"SET n = n + :big":                   "'n':{'N':'9007199254740994.3'}",
		"SET n = s, s = n":                   "'s':{'N':'1.3'}",
		"SET c = if_not_exists(c, :ten) - n": "'c':{'N':'8.7'}",
		"SET m.x = list_append(:none,:none)": "'m':{'M':{'x':{'L':[]}}}",
		"REMOVE l[0], l[1]":                  "'l':{'L':[{'N':'2'}]},'m':{'M':{}}",
		"ADD c :one DELETE ss :xs":           "'ss':{'SS':['y']}",
		"SET absent.x = :one":                "invalid for update",
		"SET n = absent + :one":              "does not exist",
		"ADD s :one":                         "incorrect data type",
		"SET m.x = :one REMOVE m":            "overlap",
		"SET n = :one SET s = :one":          "only be used once",
		"SET sk = :he":                       "part of the key",
		"SET due = :one":                     "Type mismatch",
	} {
		t.Run(expression, func(t *testing.T) {
			f := setup(t)
			f.call("PutItem", "'Item':{%s}", sample)
			f.want(f.call("UpdateItem", "'Key':{%s},'ReturnValues':'ALL_NEW','UpdateExpression':'%s'%s", key, expression, expressionValues(expression)), want)
		})
	}
}

func TestBadItemsChangeNothing(t *testing.T) {
	f := setup(t)
	for members, want := range map[string]string{
		"'Item':{'pk':{'S':'a'}}":                                                "Missing the key sk",
		"'Item':{'pk':{'S':''},'sk':{'S':'b'}}":                                  "empty string",
		"'Item':{'pk':{'S':'a'},'sk':{'S':'" + strings.Repeat("x", 1025) + "'}}": "size limit",
		"'Item':{" + key + ",'x':{'S':'" + strings.Repeat("x", 400<<10) + "'}}":  "Item size",
		"'Item':{" + key + ",'x':{'N':'1/2'}}":                                   "numeric",
		"'Item':{" + key + ",'x':{'NS':['1','1.0']}}":                            "duplicates",
		"'Item':{" + key + ",'x':null}":                                          "exactly one",
		"'Item':{" + key + "},'ExpressionAttributeNames':{'#a':'a'}":             "unused",
		"'Item':{" + key + "},'Expected':{}":                                     "does not simulate",
	} {
		f.want(f.call("PutItem", "%s", members), want)
	}
	f.want(f.call("Scan", "'Select':'COUNT'"), "{'Count':0,")
}

func TestIndexStreamAndUnits(t *testing.T) {
	f := setup(t)
	const query = "'IndexName':'due','KeyConditionExpression':'q = :he','ExpressionAttributeValues':{':he':{'S':'he'}}"
	for range 2 {
		f.call("PutItem", "'Item':{%s,'q':{'S':'he'},'due':{'S':'1'},'shown':{'S':'x'},'secret':{'S':'%s'}}", key, strings.Repeat("x", 1024))
	}
	f.want(f.call("Query", query), "{'Items':[{'due':{'S':'1'},'pk':{'S':'a'},'q':{'S':'he'},'shown':{'S':'x'},'sk':{'S':'b'}}],")
	f.w.Advance(time.Minute)
	f.call("UpdateItem", "'Key':{%s},'UpdateExpression':'REMOVE due'", key)
	f.w.Inject(sim.Fault{Kind: FaultStaleRead, Count: 1})
	f.want(f.call("Query", query), "'Count':1")
	f.want(f.call("Query", query), "'Count':0")
	f.want(f.call("Query", query+",'ConsistentRead':true"), "not supported")
	f.want(strings.Join(f.records, ";")+".", "INSERT a;MODIFY a.")
	// Three writes of 2 KB, one into the index and one out of it; three small, eventual reads.
	if got := f.Usage(); got != (Usage{ReadUnits: 1.5, WriteUnits: 8}) {
		t.Errorf("usage: %+v", got)
	}
}

func TestExpiryIsLateAndFollowsTheLastValue(t *testing.T) {
	f := setup(t)
	for _, days := range []int64{1, 10} {
		f.call("PutItem", "'Item':{%s,'expires':{'N':'%d'}}", key, sim.Epoch.Unix()+days*86400)
	}
	f.w.Advance(11 * 24 * time.Hour)
	f.want(f.call("Scan", "'Select':'COUNT'"), "{'Count':1,")
	f.w.Advance(24 * time.Hour)
	f.want(f.call("Scan", "'Select':'COUNT'"), "{'Count':0,")
}

func TestPagesCoverEverythingOnce(t *testing.T) {
	f := setup(t)
	for i := range 12 {
		f.call("PutItem", "'Item':{'pk':{'S':'p%d'},'sk':{'S':'%02d'},'x':{'S':'%s'}}", i%2, i, strings.Repeat("x", 100<<10))
	}
	read := func(operation, members string) (keys []string, pages int) {
		for start := ""; ; {
			var p page
			answer := f.call(operation, "'ProjectionExpression':'sk'%s%s", members, start)
			if err := json.Unmarshal([]byte(strings.ReplaceAll(answer, "'", `"`)), &p); err != nil {
				t.Fatal(err)
			}
			for _, it := range p.Items {
				keys = append(keys, it["sk"].scalar())
			}
			if pages++; p.LastEvaluatedKey == nil {
				return keys, pages
			}
			last, _ := json.Marshal(p.LastEvaluatedKey)
			start = ",'ExclusiveStartKey':" + string(last)
		}
	}
	keys, pages := read("Scan", "")
	slices.Sort(keys)
	f.want(fmt.Sprint(keys, pages), "[00 01 02 03 04 05 06 07 08 09 10 11] 2")
	keys, pages = read("Query", ",'Limit':2,'ScanIndexForward':false,'KeyConditionExpression':'pk = :p AND sk > :s','ExpressionAttributeValues':{':p':{'S':'p1'},':s':{'S':'03'}}")
	f.want(fmt.Sprint(keys, pages), "[11 09 07 05] 3")
}

func TestBatchesLeaveItemsUnprocessed(t *testing.T) {
	f := setup(t)
	const other = "'pk':{'S':'c'},'sk':{'S':'d'}"
	f.w.Inject(sim.Fault{Kind: FaultUnprocessed, Count: 1})
	f.want(f.call("BatchWriteItem", "'RequestItems':{'things':[{'PutRequest':{'Item':{%s}}},{'PutRequest':{'Item':{%s}}}]}", key, other),
		"{'things':[{'PutRequest':{'Item':{"+other)
	f.want(f.call("BatchGetItem", "'RequestItems':{'things':{'Keys':[{%s},{%s}]}}", key, other), "{'things':[{"+key+"}]}")
	f.want(f.call("BatchGetItem", "'RequestItems':{'things':{'Keys':[{%s},{%s}]}}", key, key), "duplicates")
}

func TestTransactionsThroughTheSDK(t *testing.T) {
	f := setup(t)
	client := dynamodb.NewFromConfig(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: &http.Client{Transport: f.w},
		Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
	})
	transact := func(token string, names ...string) error {
		in := &dynamodb.TransactWriteItemsInput{ClientRequestToken: &token}
		for _, name := range names {
			s := &types.AttributeValueMemberS{Value: name}
			in.TransactItems = append(in.TransactItems, types.TransactWriteItem{Put: &types.Put{
				TableName: new("things"), Item: map[string]types.AttributeValue{"pk": s, "sk": s},
				ConditionExpression: new("attribute_not_exists(pk)"), ReturnValuesOnConditionCheckFailure: "ALL_OLD",
			}})
		}
		_, err := client.TransactWriteItems(t.Context(), in)
		return err
	}
	if err := errors.Join(transact("1", "a"), transact("1", "a")); err != nil {
		t.Fatal(err)
	}
	f.want(fmt.Sprint(transact("1", "b")), "IdempotentParameterMismatch")
	f.want(fmt.Sprint(transact("2", "b", "b")), "multiple operations on one item")
	f.w.Advance(tokenLife)
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](transact("1", "b", "a"))
	if !ok {
		t.Fatal("the transaction was not cancelled")
	}
	reasons := cancelled.CancellationReasons
	f.want(fmt.Sprintln(*reasons[0].Code, *reasons[1].Code, len(reasons[1].Item), f.records), "None ConditionalCheckFailed 2 [INSERT a]")
}

func BenchmarkConditionalUpdate(b *testing.B) {
	f := setup(b)
	f.call("PutItem", "'Item':{%s}", sample)
	for b.Loop() {
		f.call("UpdateItem", "'Key':{%s},'UpdateExpression':'ADD n :one','ConditionExpression':'attribute_exists(pk)'%s", key, expressionValues(":one"))
	}
}
