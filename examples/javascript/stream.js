// "What a producer does", step by step, for batches of the kind `stream`.

import { randomBytes } from "node:crypto";
import { Control } from "./control.js";
import { frameOf, framesOf } from "./wire/frames.js";
import { frameSealer, placeOf } from "./wire/seals.js";

const PER_ANNOUNCEMENT = 64;

const randomId = () => randomBytes(8).toString("hex");

export class Stream {
  #key;
  #log;
  #control;
  #topic;
  #name;
  #partitions;
  #sealFrame;
  #batch;
  #announced = new Set();

  constructor(key, log, prefix, name) {
    this.#key = key;
    this.#log = log;
    this.#control = new Control(key, log, prefix);
    this.#topic = `${prefix}.transactions`;
    this.#name = name;
  }

  /** Step 1. */
  async open() {
    this.#partitions = (await this.#control.claim()).partitions;
    this.#sealFrame = await frameSealer(this.#key);
  }

  /** Steps 2 to 4. */
  async send(rows) {
    if (!this.#batch || (await this.#control.isRetracted(this.#batch.id))) await this.#beginBatch();
    await this.#announce(rows);
    const anyPartition = this.#batch.sequence % this.#partitions;
    for (const frame of framesOf(rows, this.#partitions, anyPartition)) await this.#write(frame);
  }

  /** Step 5. */
  async close() {
    if (!this.#batch) return;
    const { id, frames, baskets } = this.#batch;
    const ends = (await this.#log.offsets(this.#topic)).slice(0, this.#partitions).map(({ end }) => end);
    await this.#control.tell(`delivery/${id}/all`, { type: "delivery", batch: id, frames, ends, baskets });
  }

  async #beginBatch() {
    const id = randomId();
    const name = this.#key.sealName(this.#name);
    const time = Date.now() / 1000;
    await this.#control.tell(`batch/${id}/stream`, { type: "batch", id, kind: "stream", name, time });
    this.#batch = { id, sequence: 0, baskets: 0, frames: Array(this.#partitions).fill(0) };
  }

  async #announce(rows) {
    const isNew = (named) => named && !this.#announced.has(named.id);
    const newItems = [...new Set(rows.flatMap((row) => row.items))].filter(isNew);
    const newGroups = [...new Set(rows.map((row) => row.group))].filter(isNew);
    while (newItems.length || newGroups.length) {
      const items = newItems.splice(0, PER_ANNOUNCEMENT);
      const groups = newGroups.splice(0, PER_ANNOUNCEMENT - items.length);
      const id = randomId();
      await this.#control.tell(`announcement/${id}`, {
        type: "announcement",
        id,
        items: items.map(({ positions, label }) => ({ positions, label })),
        groups: Object.fromEntries(groups.map((group) => [group.id, group.label])),
      });
      for (const named of [...items, ...groups]) this.#announced.add(named.id);
    }
  }

  async #write({ partition, rows }) {
    const batch = this.#batch;
    const frame = frameOf({ batch: batch.id, sequence: batch.sequence++, hashes: this.#key.hashes, rows });
    const value = this.#sealFrame(placeOf(this.#topic, partition), frame);
    await this.#log.append(this.#topic, { partition, value });
    batch.frames[partition]++;
    batch.baskets += rows.filter((row) => !row.cancelled).length;
  }
}
