package store_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/sandbox/cloud"
	"github.com/eksward/eksward/internal/sandbox/dynamosim"
	"github.com/eksward/eksward/internal/sandbox/sim"
	"github.com/eksward/eksward/test/storecontract"
)

func TestContract(t *testing.T) {
	storecontract.Run(t, func(t *testing.T) (*dynamodb.Client, string) {
		table := dynamosim.Table{Name: "eksward", PartitionKey: wiring.PartitionKey, SortKey: wiring.SortKey, TTL: wiring.TTL}
		for _, index := range wiring.Indexes {
			table.Indexes = append(table.Indexes, dynamosim.Index(index))
		}
		c, at := cloud.New(1), sim.Scope{Account: sim.Account, Region: "eu-west-1"}
		if err := c.DynamoDB.Deploy(at, table); err != nil {
			t.Fatal(err)
		}
		return dynamodb.NewFromConfig(c.Config(at.Region, sim.Caller{})), table.Name
	})
}
