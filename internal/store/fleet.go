package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksward/eksward/infra/wiring"
)

// Fleet lists up to limit clusters whose names come after a given one. A submitter
// can put its own item into an index, so every query of one is held to its prefix.
func (s *Store) Fleet(ctx context.Context, after string, limit int) ([]Summary, error) {
	fleet := []Summary{}
	err := s.query(ctx, &dynamodb.QueryInput{
		IndexName: &wiring.Fleet.Name, KeyConditionExpression: aws.String("#fleet = :kind AND pk BETWEEN :from AND :to"), Limit: aws.Int32(int32(limit)),
		ExpressionAttributeNames:  map[string]string{"#fleet": wiring.Fleet.PartitionKey},
		ExpressionAttributeValues: item{":kind": text(clusters), ":from": text(clusterKey(after) + " "), ":to": text(pastPrefix(clusterPrefix))},
	}, func(it item) (bool, error) {
		var line Summary
		if err := json.Unmarshal([]byte(textOf(it, "summary")), &line); err != nil {
			return false, fmt.Errorf("decoding the summary of %s: %w", textOf(it, wiring.PartitionKey), err)
		}
		fleet = append(fleet, line)
		return len(fleet) < limit, nil
	})
	return fleet, err
}

// pastPrefix sorts after every key that starts with a prefix, which ends in "#".
func pastPrefix(prefix string) string { return strings.TrimSuffix(prefix, "#") + "$" }

// Due names the records that the schedule must look at, the longest overdue first.
func (s *Store) Due(ctx context.Context, now time.Time) ([]string, error) {
	return s.due(ctx, clusters, clusterPrefix, now)
}

func (s *Store) due(ctx context.Context, queue, prefix string, now time.Time) (names []string, err error) {
	err = s.query(ctx, &dynamodb.QueryInput{
		IndexName: &wiring.Due.Name, KeyConditionExpression: aws.String("#queue = :queue AND #due <= :now"),
		ExpressionAttributeNames:  map[string]string{"#queue": wiring.Due.PartitionKey, "#due": wiring.Due.SortKey},
		ExpressionAttributeValues: item{":queue": text(queue), ":now": text(sortable(now))},
	}, func(it item) (bool, error) {
		if name, ours := strings.CutPrefix(textOf(it, wiring.PartitionKey), prefix); ours {
			names = append(names, name)
		}
		return true, nil
	})
	return names, err
}

// Sweep deletes what earlier records of the name left. With all, it deletes the
// record's own items too, and last of all the record, unless it has changed.
func (s *Store) Sweep(ctx context.Context, r *Record, all bool) error {
	pk := clusterKey(r.Name)
	in := between(pk, "r#", "r#~")
	in.ProjectionExpression = aws.String("sk")
	var deletions []write
	err := s.query(ctx, in, func(it item) (bool, error) {
		if sk := textOf(it, wiring.SortKey); all || !strings.HasPrefix(sk, r.own("")) {
			deletions = append(deletions, s.deletion(pk, sk))
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	// If the name has been reused meanwhile, the list may hold the new record's items.
	now, err := s.Record(ctx, r.Name)
	if err != nil || now == nil || now.ID != r.ID {
		return err
	}
	for batch := range slices.Chunk(deletions, 10) { // ten items of 400 KB fill a transaction
		if err := s.write(ctx, batch); err != nil {
			return err
		}
	}
	if !all {
		return nil
	}
	head := s.deletion(pk, statusKey)
	guard := s.versioned(item{}, r.version).Put
	head.Delete.ConditionExpression, head.refused = guard.ConditionExpression, ErrContended
	head.Delete.ExpressionAttributeNames, head.Delete.ExpressionAttributeValues = guard.ExpressionAttributeNames, guard.ExpressionAttributeValues
	if err := s.write(ctx, []write{head}); !errors.Is(err, ErrContended) {
		return err
	}
	return nil
}

// ScanState is how far the daily scan has come.
type ScanState struct {
	Next   time.Time `json:"next"`
	Cursor [2]string `json:"cursor"`
}

// ScanState reads the daily scan's state.
func (s *Store) ScanState(ctx context.Context) (state ScanState, err error) {
	it, err := s.get(ctx, "schedule", "scan")
	if err != nil || it == nil {
		return state, err
	}
	return state, unpack(binaryOf(it, "data"), &state)
}

// PutScanState writes it.
func (s *Store) PutScanState(ctx context.Context, state ScanState) error {
	data, err := pack(state)
	if err != nil {
		return err
	}
	it := newItem("schedule", "scan")
	it["data"] = binary(data)
	_, err = s.db.PutItem(ctx, &dynamodb.PutItemInput{TableName: s.table, Item: it})
	return wrapWrite(err)
}
