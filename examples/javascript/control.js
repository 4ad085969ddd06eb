// The topic `control`, as a producer needs it: the claim, the retractions, and its own messages.

import { messageIn, obstacleIn, recordOf } from "./wire/messages.js";

export class Control {
  #key;
  #log;
  #prefix;
  #topic;
  #catchUp;
  #claim;
  #obstacle; // Only one that lies before the claim.
  #retracted = new Set();

  constructor(key, log, prefix) {
    this.#key = key;
    this.#log = log;
    this.#prefix = prefix;
    this.#topic = `${prefix}.control`;
  }

  /** This key's claim, made now if the prefix is free. It must be the first call. */
  async claim() {
    this.#catchUp = this.#log.follow(this.#topic, (record) => this.#take(record));
    await this.#catchUp();
    if (this.#claim) return this.#claim;
    if (!this.#obstacle) {
      const partitions = (await this.#log.offsets(`${this.#prefix}.transactions`)).length;
      const record = await this.tell(`claim/${partitions}`, { type: "claim", partitions });
      await this.#catchUp();
      if (!this.#obstacle) return this.#claim;
      await this.#log.append(this.#topic, { ...record, value: null }); // Another key came a moment earlier.
    }
    throw new Error(`the prefix ${this.#prefix} ${this.#obstacle}`);
  }

  async isRetracted(batch) {
    await this.#catchUp();
    return this.#retracted.has(batch);
  }

  async tell(name, message) {
    const record = recordOf(this.#key, this.#topic, name, message);
    await this.#log.append(this.#topic, record);
    return record;
  }

  #take(record) {
    this.#claim ??= messageIn(this.#key, this.#topic, record, "claim");
    if (!this.#claim) this.#obstacle ??= obstacleIn(this.#key, record);
    const retraction = messageIn(this.#key, this.#topic, record, "retraction");
    for (const batch of retraction?.batches ?? []) this.#retracted.add(batch);
  }
}
