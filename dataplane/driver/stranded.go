package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/kafka"
	"github.com/tsalps/tsalps/dataplane/connector/webhook"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const strandedReason = "an edit removed its write, or changed the URL or format, before the row was known to have arrived"

// Stranded returns the rows that wait in the sealed state of a write which the pipeline no longer has.
func Stranded(ctx context.Context, store blob.Store, resume connector.Resume) (rows []connector.Refusal, _ error) {
	forKafka, kafkaErr := kafka.Unsent(ctx, store, resume)
	forWebhook, webhookErr := webhook.Unsent(resume)
	for message := range connector.Messages(slices.Concat(forKafka, forWebhook)) {
		rows = append(rows, connector.Refusal{Row: message.Value, Reason: strandedReason})
	}
	return rows, errors.Join(kafkaErr, webhookErr)
}
