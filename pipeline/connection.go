package pipeline

import (
	"fmt"
	"maps"
	"slices"
)

// Connection is equal for two writes to a broker or a webhook if one client can serve both.
// It leaves out a broker's topic, and shows no secret.
func (w *Write) Connection() string {
	switch {
	case w.MQTT != nil:
		return digest(w.MQTT.connection(), fmt.Sprint(w.MQTT.ClientID, " ", w.MQTT.QoS, w.MQTT.Retain))
	case w.Kafka != nil:
		k := w.Kafka
		return digest(k.connection(), k.Registry.connection(), fmt.Sprint(k.Mechanism, " ", k.AtLeastOnce, k.Envelope.MaxBytes))
	default:
		return w.Webhook.connection()
	}
}

func (b *Broker) connection() string {
	return fmt.Sprint(b.Hosts, b.User.pieces, b.Password.pieces, b.TLS)
}

func (w *Webhook) connection() string {
	if w == nil {
		return ""
	}
	parts := []string{
		w.Origin, w.Method, w.ID, fmt.Sprint(w.texts, w.User.pieces, w.Password.pieces, w.Batch, w.Concurrency, w.Timeout),
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		parts = append(parts, name, fmt.Sprint(w.Headers[name].pieces))
	}
	return digest(parts...)
}
