// A producer for docs/wire-format.md. Each line of input is a basket, with white space between its items.
//
//     npm install
//     node producer.js KEYFILE HOST:PORT PREFIX < baskets
//
// KafkaJS reads only as a member of a group. Where there are ACLs, this producer therefore needs
// the owner's, and Read on the groups that start with PREFIX.producer.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import kafkajs from "kafkajs";
import * as wire from "./wire.js";

const BASKETS_PER_FRAME = 10_000;
const ITEMS_PER_WRITE = 250; // Under Kafka's 1 MB even if every name is as long as can be.
const MILLISECONDS_PER_HOUR = 3_600_000;

const randomId = () => randomBytes(8).toString("hex");

class Producer {
  #announced = new Set();
  #batch = BigInt(`0x${randomId()}`);
  #sequence = 0n;
  #partitions;

  constructor(key, broker, prefix) {
    this.key = key;
    this.prefix = prefix;
    this.kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.ERROR });
    this.writer = this.kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
  }

  async open() {
    await this.writer.connect();
    let claim = await this.#earliestClaim();
    if (!claim) {
      const id = randomId();
      const partitions = (await this.#offsets("transactions")).length;
      await this.#tell("claim", [[id, { id, hashes: this.key.hashes, partitions }]]);
      claim = await this.#earliestClaim(); // Another producer's may have come first.
    }
    if (claim.key !== this.key.id) {
      throw new Error(`${this.prefix} belongs to the key ${claim.key}, not to ${this.key.id}`);
    }
    this.#partitions = claim.partitions;
  }

  /** One frame, after any of its items that are new. */
  async send({ items, filters }) {
    const fresh = [...items].filter(({ id }) => !this.#announced.has(id));
    while (fresh.length) {
      const some = fresh.splice(0, ITEMS_PER_WRITE);
      await this.#tell("item", some.map(({ id, positions, label }) => [id, { positions, label }]));
      for (const { id } of some) this.#announced.add(id);
    }
    const [batch, sequence] = [this.#batch, this.#sequence++];
    const hour = Math.floor(Date.now() / MILLISECONDS_PER_HOUR);
    const value = wire.frameOf({ keyId: this.key.id, batch, sequence, hour, filters });
    await this.#write("transactions", [{ value, partition: wire.partitionOf(batch, sequence, this.#partitions) }]);
  }

  close() {
    return this.writer.disconnect();
  }

  #write(role, messages) {
    return this.writer.send({ topic: `${this.prefix}.${role}`, acks: -1, messages });
  }

  #tell(type, fieldsById) {
    const messages = fieldsById.map(([id, fields]) => ({
      partition: 0,
      key: `${type}/${id}`,
      value: JSON.stringify({ v: 1, type, key: this.key.id, ...fields }),
    }));
    return this.#write("control", messages);
  }

  async #offsets(role) {
    const admin = this.kafka.admin();
    await admin.connect();
    return admin.fetchTopicOffsets(`${this.prefix}.${role}`).finally(() => admin.disconnect());
  }

  async #earliestClaim() {
    const { low, high } = (await this.#offsets("control")).find(({ partition }) => partition === 0);
    if (low === high) return undefined;

    const groupId = `${this.prefix}.producer.${randomId()}`;
    const reader = this.kafka.consumer({ groupId, allowAutoTopicCreation: false, maxWaitTimeInMs: 200 });
    await reader.connect();
    await reader.subscribe({ topic: `${this.prefix}.control`, fromBeginning: true });
    return new Promise((resolve, reject) => {
      const eachMessage = async ({ partition, message: { key, value } }) => {
        if (partition === 0 && value && String(key).startsWith("claim/")) resolve(JSON.parse(value));
      };
      // Offsets have holes, so the end shows in a batch's position rather than in a last message.
      reader.on(reader.events.END_BATCH_PROCESS, ({ payload: { partition, lastOffset } }) => {
        if (partition === 0 && BigInt(lastOffset) + 1n >= BigInt(high)) resolve(undefined);
      });
      reader.on(reader.events.CRASH, ({ payload }) => reject(payload.error));
      reader.run({ autoCommit: false, eachMessage }).catch(reject);
    }).finally(() => reader.disconnect());
  }
}

/** The input's baskets as filters, a frame's worth at a time. */
async function* framesOf(lines, key) {
  const known = new Map();
  const itemOf = (name) => known.get(name) ?? known.set(name, key.item(name)).get(name);
  const empty = () => ({ items: new Set(), filters: [], bytes: wire.FRAME_HEADER_BYTES });

  let frame = empty();
  for await (const line of lines) {
    const items = wire.namesOn(line).map(itemOf);
    if (!items.length) continue;
    const filter = wire.filterOf(items);
    const bytes = wire.RUN_BYTES + filter.length; // At worst it starts a run of its own.
    if (frame.filters.length === BASKETS_PER_FRAME || frame.bytes + bytes > wire.MAX_FRAME_BYTES) {
      yield frame;
      frame = empty();
    }
    for (const item of items) frame.items.add(item);
    frame.filters.push(filter);
    frame.bytes += bytes;
  }
  if (frame.filters.length) yield frame;
}

async function main([keyFile, broker, prefix]) {
  if (!prefix) throw new Error("usage: node producer.js KEYFILE HOST:PORT PREFIX < baskets");
  const key = new wire.Key(JSON.parse(readFileSync(keyFile)));
  const producer = new Producer(key, broker, prefix);
  try {
    await producer.open();
    let sent = 0;
    for await (const frame of framesOf(createInterface({ input: process.stdin }), key)) {
      await producer.send(frame);
      sent += frame.filters.length;
    }
    console.log(`Sent ${sent} baskets.`);
  } finally {
    await producer.close();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
