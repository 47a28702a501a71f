//go:build integration

package integration

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eksward/eksward/test/storecontract"
)

// moto hands requests to a moto server one at a time, because its transactions are not atomic under races.
type moto struct {
	mu    sync.Mutex
	proxy *httputil.ReverseProxy
}

// startMoto starts one that sends its Tasks to lambdaPort.
func startMoto(t *testing.T, lambdaPort string) *moto {
	sh := newShell(t).with("MOTO_PORT="+lambdaPort, "MOTO_ACCOUNT_ID="+home.Account, "MOTO_IAM_LOAD_MANAGED_POLICIES=true")
	address := sh.serve("moto", tool(t, "conda/bin/python"), "moto_server.py").url()
	return &moto{proxy: httputil.NewSingleHostReverseProxy(check(url.Parse(address))(t))}
}

func (m *moto) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.proxy.ServeHTTP(w, r)
}

func clientConfig(endpoint string) aws.Config {
	return aws.Config{
		Region: home.Region, BaseEndpoint: &endpoint, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
	}
}

// createTable makes the template's table.
func createTable(t *testing.T, db *dynamodb.Client, tp *template) *types.TableDescription {
	id := tp.only("AWS::DynamoDB::Table")
	in := properties[dynamodb.CreateTableInput](tp, id,
		"TableName", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes", "BillingMode", "StreamSpecification")
	in.StreamSpecification.StreamEnabled = aws.Bool(true) // CloudFormation implies it
	if in.TableName == nil {
		in.TableName = &id
	}
	table := check(db.CreateTable(t.Context(), &in))(t).TableDescription
	tp.known[id], tp.known[id+".Arn"], tp.known[id+".StreamArn"] = *table.TableName, *table.TableArn, *table.LatestStreamArn
	return table
}

func TestStoreContract(t *testing.T) {
	t.Parallel()
	front := httptest.NewServer(startMoto(t, "9"))
	t.Cleanup(front.Close)
	db, tp := dynamodb.NewFromConfig(clientConfig(front.URL)), readTemplate(t, hubStack)
	var last *string
	storecontract.Run(t, func(t *testing.T) (*dynamodb.Client, string) {
		if last != nil {
			check(db.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: last}))(t)
		}
		last = createTable(t, db, tp).TableName
		return db, *last
	})
}
