// "Filters" and "Frames". A row is a basket or a cancellation: { items, filter, hour, group?, tag?, cancelled? }.

import { NOTHING, join, unsigned } from "./primitives.js";

const MIN_LOG_BITS = 6;
const MAX_LOG_BITS = 20;
const MAX_FRAME_BYTES = 900_000;
const FRAME_HEADER_BYTES = 32;
const RUN_BYTES = 16;
const ITEM_ID_BYTES = 8;
const MIN_HASHES_FOR_A_LIST = 32;
const NO_LIST = 2 ** 32 - 1;
const NO_GROUP = Buffer.alloc(8);
const NO_OLD_OFFSET = Buffer.alloc(8, 0xff);
const FLAGS = { plain: 0, tagged: 1, cancelled: 3 };

/** The shortest filter that these items leave at most half full. */
export function filterOf(items) {
  const positions = items.flatMap((item) => item.positions);
  for (let logBits = MIN_LOG_BITS; logBits <= MAX_LOG_BITS; logBits++) {
    const length = 2 ** logBits;
    const ones = new Set(positions.map((position) => position % length));
    if (2 * ones.size > length) continue;
    const filter = Buffer.alloc(length / 8);
    for (const bit of ones) filter[bit >> 3] |= 1 << (bit & 7);
    return filter;
  }
  throw new Error("a basket fills over half of the longest filter");
}

export const partitionOfTag = (tag, partitions) => Number(tag.readBigUInt64LE(8) % BigInt(partitions));

/** The rows as frames' worths, each with its partition. Rows without a tag go to `anyPartition`. */
export function* framesOf(rows, partitions, anyPartition) {
  const partitionOf = ({ tag }) => (tag ? partitionOfTag(tag, partitions) : anyPartition);
  for (const [partition, share] of Map.groupBy(lastVersions(rows), partitionOf)) {
    for (const some of fitting(share)) yield { partition, rows: some };
  }
}

/** A frame regroups its rows, so it cannot tell which of an order's versions came last. */
function lastVersions(rows) {
  const last = new Map();
  for (const row of rows) {
    const order = row.tag?.toString("hex") ?? Symbol();
    if (!last.get(order)?.cancelled) last.set(order, row);
  }
  return last.values();
}

/** Takes each row for a run of its own with new items, which also keeps a run under 65,536 rows. */
function* fitting(rows) {
  let start = 0;
  let bytes = FRAME_HEADER_BYTES;
  for (const [index, { tag, items, filter }] of rows.entries()) {
    const atWorst = RUN_BYTES + (tag?.length ?? 0) + ITEM_ID_BYTES * items.length + filter.length;
    if (bytes + atWorst > MAX_FRAME_BYTES) {
      yield rows.slice(start, index);
      start = index;
      bytes = FRAME_HEADER_BYTES;
    }
    bytes += atWorst;
  }
  yield rows.slice(start);
}

/** A frame's plaintext. `batch` is the id as JSON spells it. */
export function frameOf({ batch, sequence, hashes, rows }) {
  const runs = [...Map.groupBy(rows, runOf).values()];
  const inOrder = runs.flat();
  const listing = hashes >= MIN_HASHES_FOR_A_LIST;
  const listed = new Set(listing ? rows.flatMap(({ items }) => items.map(({ id }) => id)) : []);
  return Buffer.concat([
    unsigned(`0x${batch}`, 8),
    unsigned(sequence, 8),
    unsigned(runs.length, 4),
    unsigned(listing ? listed.size : NO_LIST, 4),
    NO_OLD_OFFSET,
    ...runs.map(runEntry),
    ...inOrder.map(({ tag }) => tag ?? NOTHING),
    Buffer.from([...listed].join(""), "hex"),
    ...inOrder.map(({ filter }) => filter),
  ]);
}

const flagsOf = ({ tag, cancelled }) => (cancelled ? FLAGS.cancelled : tag ? FLAGS.tagged : FLAGS.plain);

const runOf = (row) => `${row.group?.id} ${row.hour} ${row.filter.length} ${flagsOf(row)}`;

function runEntry(run) {
  const [{ group, hour, filter }] = run;
  const signedHour = Buffer.alloc(4);
  signedHour.writeInt32LE(hour);
  const logBits = Math.log2(8 * filter.length);
  return join(group?.tag ?? NO_GROUP, signedHour, unsigned(run.length, 2), [logBits, flagsOf(run[0])]);
}
