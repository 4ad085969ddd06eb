// All that the producer asks of Kafka.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";

export class Log {
  #kafka;
  #admin;
  #writer;
  #clients;

  constructor(broker) {
    this.#kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.ERROR });
    this.#admin = this.#kafka.admin();
    this.#writer = this.#kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    this.#clients = [this.#admin, this.#writer];
  }

  async connect() {
    for (const client of this.#clients) await client.connect();
  }

  async disconnect() {
    for (const client of this.#clients) await client.disconnect();
  }

  /** Resolves once every replica in sync has the record. */
  append(topic, record) {
    return this.#writer.send({ topic, acks: -1, messages: [record] });
  }

  /** The first and the end offset of each partition, in the partitions' order. */
  async offsets(topic) {
    const offsets = await this.#admin.fetchTopicOffsets(topic);
    offsets.sort((one, other) => one.partition - other.partition);
    return offsets.map(({ low, high }) => ({ first: Number(low), end: Number(high) }));
  }

  /** Shows `visit` each record of partition 0 but for tombstones. The function returned waits for the present end. */
  async follow(topic, visit) {
    // KafkaJS reads only as a member of a group.
    const groupId = `${topic}.producer.${randomUUID()}`;
    const reader = this.#kafka.consumer({ groupId, allowAutoTopicCreation: false, maxWaitTimeInMs: 200 });
    this.#clients.push(reader);
    let position = 0;
    let failure;
    // Offsets have holes, so the end shows in a batch's position rather than in a last record.
    reader.on(reader.events.END_BATCH_PROCESS, ({ payload: { partition, lastOffset } }) => {
      if (partition === 0) position = Number(lastOffset) + 1;
    });
    reader.on(reader.events.CRASH, ({ payload: { error, restart } }) => {
      if (!restart) failure = error;
    });
    await reader.connect();
    await reader.subscribe({ topic, fromBeginning: true });
    const eachMessage = async ({ partition, message }) => partition === 0 && message.value && visit(message);
    await reader.run({ autoCommit: false, eachMessage });

    return async () => {
      const [{ first, end }] = await this.offsets(topic);
      while (Math.max(position, first) < end) {
        if (failure) throw failure;
        await sleep(5);
      }
    };
  }
}
