package dynamosim

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/awsjson"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Table describes a deployment's table. Its keys are strings.
type Table struct {
	Name, PartitionKey, SortKey string
	// TTL names the attribute that holds an item's expiry.
	TTL     string
	Indexes []Index
}

// Index describes a global secondary index that projects its keys and Include.
type Index struct {
	Name, PartitionKey, SortKey string
	Include                     []string
}

// definition is CreateTable's input, and most of DescribeTable's output.
type definition struct {
	TableName              string
	AttributeDefinitions   []attribute
	KeySchema              []keyElement
	GlobalSecondaryIndexes []indexDefinition `json:",omitzero"`
	BillingMode            string            `json:",omitzero"`
	ProvisionedThroughput  json.RawMessage   `json:",omitzero"`
	StreamSpecification    json.RawMessage   `json:",omitzero"`
}

type (
	attribute  struct{ AttributeName, AttributeType string }
	keyElement struct{ AttributeName, KeyType string }
)

type indexDefinition struct {
	IndexName  string
	KeySchema  []keyElement
	Projection struct {
		ProjectionType   string
		NonKeyAttributes []string `json:",omitzero"`
	}
	ProvisionedThroughput json.RawMessage `json:",omitzero"`
}

// Deploy creates a table that belongs to a deployment, so Resources leaves it out.
func (s *Service) Deploy(at sim.Scope, spec Table) error {
	d := definition{TableName: spec.Name, BillingMode: "PAY_PER_REQUEST"}
	keys := func(partition, sort string) []keyElement {
		schema := []keyElement{{partition, "HASH"}}
		if sort != "" {
			schema = append(schema, keyElement{sort, "RANGE"})
		}
		for _, key := range schema {
			if a := (attribute{key.AttributeName, "S"}); !slices.Contains(d.AttributeDefinitions, a) {
				d.AttributeDefinitions = append(d.AttributeDefinitions, a)
			}
		}
		return schema
	}
	d.KeySchema = keys(spec.PartitionKey, spec.SortKey)
	for _, x := range spec.Indexes {
		gsi := indexDefinition{IndexName: x.Name, KeySchema: keys(x.PartitionKey, x.SortKey)}
		gsi.Projection.ProjectionType = "KEYS_ONLY"
		if len(x.Include) > 0 {
			gsi.Projection.ProjectionType, gsi.Projection.NonKeyAttributes = "INCLUDE", x.Include
		}
		d.GlobalSecondaryIndexes = append(d.GlobalSecondaryIndexes, gsi)
	}
	t, err := s.create(at, d)
	if err == nil {
		t.deployed, t.ttl = true, spec.TTL
	}
	return err
}

var tableName = regexp.MustCompile(`^[\w.-]{3,255}$`)

func (s *Service) create(at sim.Scope, d definition) (*table, error) {
	if !tableName.MatchString(d.TableName) {
		return nil, invalid("TableName must be 3 to 255 letters, digits, dots, hyphens or underscores")
	}
	if _, err := s.table(at.Account, d.TableName); err == nil {
		return nil, awsjson.Errorf("ResourceInUseException", "Table already exists: %s", d.TableName)
	}
	t := &table{definition: d, account: at.Account, arn: at.ARN("dynamodb", "table/"+d.TableName), created: s.w.Now(), types: map[string]string{}}
	for _, a := range d.AttributeDefinitions {
		t.types[a.AttributeName] = a.AttributeType
	}
	var err error
	if t.primary, err = t.newIndex(indexDefinition{KeySchema: d.KeySchema}); err != nil {
		return nil, err
	}
	for _, gsi := range d.GlobalSecondaryIndexes {
		x, err := t.newIndex(gsi)
		if err != nil {
			return nil, err
		}
		t.indexes = append(t.indexes, x)
	}
	s.tables = append(s.tables, t)
	return t, nil
}

func (t *table) newIndex(d indexDefinition) (*index, error) {
	if len(d.KeySchema) < 1 || len(d.KeySchema) > 2 {
		return nil, invalid("Invalid KeySchema: it takes a HASH key and at most one RANGE key")
	}
	x := &index{name: d.IndexName, partitions: map[string][]item{}}
	for i, key := range d.KeySchema {
		if key.KeyType != [...]string{"HASH", "RANGE"}[i] || !slices.Contains(kinds[:3], t.types[key.AttributeName]) {
			return nil, invalid("Invalid KeySchema: %s is out of order, or not defined as S, N or B", key.AttributeName)
		}
		x.keys = append(x.keys, key.AttributeName)
	}
	x.identity = slices.Clone(x.keys)
	if t.primary == nil {
		return x, nil
	}
	for _, name := range t.primary.keys {
		if !slices.Contains(x.identity, name) {
			x.identity = append(x.identity, name)
		}
	}
	if d.Projection.ProjectionType != "ALL" {
		x.projected = slices.Concat(x.identity, d.Projection.NonKeyAttributes)
	}
	return x, nil
}

func (s *Service) table(account, name string) (*table, error) {
	for _, t := range s.tables {
		if t.account == account && (t.TableName == name || t.arn == name) {
			return t, nil
		}
	}
	return nil, awsjson.Errorf("ResourceNotFoundException", "Requested resource not found: Table: %s not found", name)
}

func (t *table) describe() any {
	count, size := 0, 0
	for _, items := range t.primary.partitions {
		for _, it := range items {
			count, size = count+1, size+it.size()
		}
	}
	return struct {
		definition
		TableArn, TableStatus     string
		CreationDateTime          int64
		ItemCount, TableSizeBytes int
	}{t.definition, t.arn, "ACTIVE", t.created.Unix(), count, size}
}

func (s *Service) createTable(r *sim.Request, in *input) (any, error) {
	t, err := s.create(r.Scope, in.definition)
	if err != nil {
		return nil, err
	}
	return map[string]any{"TableDescription": t.describe()}, nil
}

func (s *Service) describeTable(r *sim.Request, in *input) (any, error) {
	t, err := s.table(r.Account, in.TableName)
	if err != nil {
		return nil, err
	}
	return map[string]any{"Table": t.describe()}, nil
}

func (s *Service) listTables(r *sim.Request, in *input) (any, error) {
	out := struct {
		TableNames             []string
		LastEvaluatedTableName string `json:",omitzero"`
	}{TableNames: []string{}}
	for _, t := range s.tables {
		if t.account == r.Account && strings.Compare(t.TableName, in.ExclusiveStartTableName) > 0 {
			out.TableNames = append(out.TableNames, t.TableName)
		}
	}
	slices.Sort(out.TableNames)
	if in.Limit != nil && *in.Limit < len(out.TableNames) {
		out.TableNames, out.LastEvaluatedTableName = out.TableNames[:*in.Limit], out.TableNames[*in.Limit-1]
	}
	return out, nil
}
