package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// broker is the embedded NATS server with its stream of trials.
type broker struct {
	server *server.Server
	conn   *nats.Conn
	js     jetstream.JetStream
	stream jetstream.Stream
}

// startBroker starts NATS in this process, without a port. JetStream insists
// on a folder, though the stream lives in memory.
func startBroker(ctx context.Context, folder string) (_ *broker, err error) {
	b := &broker{}
	b.server, err = server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: folder})
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	defer func() {
		if err != nil {
			b.close()
			err = fmt.Errorf("start NATS: %w", err)
		}
	}()
	b.server.Start()
	if !b.server.ReadyForConnections(30 * time.Second) {
		return nil, errors.New("it did not become ready")
	}
	if b.conn, err = b.connect(); err != nil {
		return nil, err
	}
	if b.js, err = jetstream.New(b.conn); err != nil {
		return nil, err
	}
	b.stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Subjects: []string{trialSubjects},
		Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy, Duplicates: ackWait,
	})
	if err != nil {
		return nil, err
	}
	// One delivery only: a retry is the dispatcher's, which counts it in SQLite.
	_, err = b.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxDeliver: 1, MaxAckPending: -1,
	})
	return b, err
}

func (b *broker) connect() (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(b.server))
}

func (b *broker) close() {
	if b.conn != nil {
		b.conn.Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
