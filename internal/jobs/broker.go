package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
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
	// consumers starts the name of each queue's consumer, and queues holds those that have one.
	consumers string
	queues    sync.Map
}

// A worker may pull, acknowledge and report, but neither add trials, cancel
// them, nor manage the stream.
var workerPermissions = &server.Permissions{
	Publish: &server.SubjectPermission{Allow: []string{
		"$JS.API.CONSUMER.INFO." + streamName + ".*", "$JS.API.CONSUMER.MSG.NEXT." + streamName + ".*", "$JS.ACK.>",
		greetingSubject, farewellSubject, previewSubject, resultSubject,
	}},
	Subscribe: &server.SubjectPermission{Allow: []string{workerInbox + ".>", cancelSubject}},
}

// startBroker starts NATS in this process, without a port. JetStream insists
// on a folder, though the stream lives in memory.
func startBroker(ctx context.Context, folder, workerPassword string) (_ *broker, err error) {
	b, password := &broker{consumers: "workers-" + rand.Text() + "-"}, rand.Text()
	b.server, err = server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: folder, AuthTimeout: 30, MaxPayload: int32(maxMessageBytes),
		Users: []*server.User{
			{Username: serverUser, Password: password},
			{Username: workerUser, Password: workerPassword, Permissions: workerPermissions},
		},
	})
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
	if b.conn, err = b.connect(nats.UserInfo(serverUser, password)); err != nil {
		return nil, err
	}
	if b.js, err = jetstream.New(b.conn); err != nil {
		return nil, err
	}
	b.stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Subjects: []string{trialSubjects},
		Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy, Duplicates: ackWait,
	})
	return b, err
}

// consumerOf returns the name of a queue's consumer, which it makes at first.
func (b *broker) consumerOf(ctx context.Context, queue string) (name string, err error) {
	name = b.consumers + queue
	if _, made := b.queues.Load(queue); made {
		return name, nil
	}
	// One delivery only: a retry is the dispatcher's, which counts it in SQLite.
	if _, err = b.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: name, FilterSubject: "credence.trial.*." + queue, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxDeliver: 1, MaxAckPending: -1,
	}); err == nil {
		b.queues.Store(queue, true)
	}
	return name, err
}

func (b *broker) connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(options, nats.InProcessServer(b.server), nats.Timeout(30*time.Second))...)
}

func (b *broker) close() {
	if b.conn != nil {
		b.conn.Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
