// All that the producer asks of Kafka.

import { Consumer, FetchIsolationLevels, ListOffsetTimestamps, ProduceAcks, Producer } from "@platformatic/kafka";

const FETCH_BYTES = 1 << 20;
const FETCH_BY_NAME = { 1: 12 }; // Later versions need topic ids, which not every broker has.
const UNKNOWN_EPOCH = -1;
const TRANSACTION_MARKER = 0x20; // A flag of a batch.

export class Log {
  #reader;
  #writer;

  constructor(broker) {
    const settings = { clientId: "bloomtally-example", bootstrapBrokers: [broker], autocreateTopics: false };
    const reading = { apiVersions: FETCH_BY_NAME, isolationLevel: FetchIsolationLevels.READ_UNCOMMITTED };
    this.#reader = new Consumer({ ...settings, ...reading, groupId: "never-joined" });
    this.#writer = new Producer(settings);
  }

  async [Symbol.asyncDispose]() {
    await Promise.all([this.#reader.close(), this.#writer.close()]);
  }

  /** Resolves once every replica in sync has the record. The client ignores an `acks` among its settings. */
  append(topic, record) {
    return this.#writer.send({ acks: ProduceAcks.ALL, messages: [{ topic, partition: 0, ...record }] });
  }

  /** The first and the end offset of each partition, in the partitions' order. */
  async offsets(topic) {
    const at = async (timestamp) => (await this.#reader.listOffsets({ topics: [topic], timestamp })).get(topic);
    const firsts = await at(ListOffsetTimestamps.EARLIEST);
    const ends = await at(ListOffsetTimestamps.LATEST);
    return ends.map((end, partition) => ({ first: Number(firsts[partition]), end: Number(end) }));
  }

  /** Gives a function that shows `visit` the new records of partition 0, but for tombstones, up to the present end. */
  follow(topic, visit) {
    let position = 0;
    return async () => {
      const [{ first, end }] = await this.offsets(topic);
      position = Math.max(position, first);
      while (position < end) {
        for (const { firstOffset, lastOffsetDelta, attributes, records } of await this.#batches(topic, position)) {
          const isNew = ({ offsetDelta, value }) => value && Number(firstOffset) + offsetDelta >= position;
          if (!(attributes & TRANSACTION_MARKER)) records.filter(isNew).forEach(visit);
          // Offsets have holes, so the end shows in a batch's position rather than in a last record.
          position = Math.max(position, Number(firstOffset) + lastOffsetDelta + 1);
        }
      }
    };
  }

  async #batches(topic, offset) {
    const { topics } = await this.#reader.metadata({ topics: [topic], forceUpdate: true });
    const { partitions } = topics.get(topic);
    const epochs = { currentLeaderEpoch: UNKNOWN_EPOCH, lastFetchedEpoch: UNKNOWN_EPOCH };
    const wanted = { partition: 0, fetchOffset: BigInt(offset), partitionMaxBytes: FETCH_BYTES, ...epochs };
    const request = { node: partitions[0].leader, topics: [{ topicId: topic, partitions: [wanted] }] };
    const { responses } = await this.#reader.fetch(request);
    return responses[0]?.partitions[0].records ?? [];
  }
}
