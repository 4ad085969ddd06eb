// Version 1 of docs/wire-format.md: keys, items, filters and frames. No I/O.

import { createCipheriv, randomInt } from "node:crypto";
import { blake2b } from "@noble/hashes/blake2.js";
import murmur from "murmurhash3js-revisited";

const MIN_LOG_BITS = 6;
const MAX_LOG_BITS = 20;
const MAX_NAME_BYTES = 1024;
const MAX_BASKET_ITEMS = 10_000;
const NO_GROUP = Buffer.alloc(8);

export const MAX_FRAME_BYTES = 900_000;
export const FRAME_HEADER_BYTES = 32;
export const RUN_BYTES = 16;

// Not \s, which lacks U+001C to U+001F and U+0085, and has U+FEFF.
const WORD = /[^\p{White_Space}\x1c-\x1f]+/gu;

const H = (key, data, dkLen) => Buffer.from(blake2b(Buffer.from(data), { key, dkLen }));

/** The distinct names on a line, where white space separates them. */
export function namesOn(line) {
  const names = new Set((line.match(WORD) ?? []).map((word) => word.normalize("NFC")));
  if (names.size > MAX_BASKET_ITEMS) throw new Error(`a basket has over ${MAX_BASKET_ITEMS} items`);
  return [...names];
}

export class Key {
  constructor({ v, type, hashes, secret }) {
    if (v !== 1 || type !== "owner") throw new Error("this is not an owner's key of version 1");
    const bytes = Buffer.from(secret, "hex");
    this.hashes = hashes;
    this.id = H(bytes, `id ${hashes}`, 8).toString("hex");
    this.subkeys = Object.fromEntries(["item", "label", "group"].map((name) => [name, H(bytes, name, 32)]));
  }

  item(name) {
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw new Error(`a name has over ${MAX_NAME_BYTES} bytes`);
    const positions = positionsOf(H(this.subkeys.item, name, 32), this.hashes);
    return { id: itemId(positions), positions, label: seal(this.subkeys.label, name) };
  }

  groupTag(name) {
    return H(this.subkeys.group, name, 8);
  }
}

function positionsOf(token, count) {
  const positions = [];
  for (let seed = 0; positions.length < count; seed++) {
    // The library spells h1 and h2 in big-endian hex.
    const hash = Buffer.from(murmur.x64.hash128(token, seed), "hex").swap64();
    for (let at = 0; at < hash.length; at += 4) positions.push(hash.readUInt32LE(at) % 2 ** MAX_LOG_BITS);
  }
  return positions.slice(0, count);
}

function itemId(positions) {
  const bytes = Buffer.alloc(4 * positions.length);
  positions.forEach((position, index) => bytes.writeUInt32LE(position, 4 * index));
  return H(undefined, bytes, 8).toString("hex");
}

function seal(subkey, name) {
  const marked = Buffer.concat([Buffer.from(name), Buffer.of(0x80)]);
  const padded = Buffer.concat([marked], 64 * Math.ceil(marked.length / 64));
  const nonce = H(H(subkey, "nonce", 32), padded, 12);
  const cipher = createCipheriv("aes-256-gcm", H(subkey, "cipher", 32), nonce);
  return Buffer.concat([nonce, cipher.update(padded), cipher.final(), cipher.getAuthTag()]).toString("base64");
}

/** The smallest filter that these items leave at most half full, as its length and its set bits. */
export function fold(items) {
  const positions = items.flatMap((item) => item.positions);
  for (let logBits = MIN_LOG_BITS; logBits <= MAX_LOG_BITS; logBits++) {
    const length = 2 ** logBits;
    const ones = new Set(positions.map((position) => position % length));
    if (2 * ones.size <= length) return { length, ones };
  }
  throw new Error("a basket fills over half of the longest filter");
}

export function pack({ length, ones }) {
  const bytes = Buffer.alloc(length / 8);
  for (const bit of ones) bytes[bit >> 3] |= 1 << (bit & 7);
  return bytes;
}

/** Exactly half full, so that its count of ones says nothing of the basket's size. */
export function filterOf(items) {
  const { length, ones } = fold(items);
  while (2 * ones.size < length) ones.add(randomInt(length));
  return pack({ length, ones });
}

/** The batch and the sequence number are BigInts; there are at most 65,535 filters of one length. */
export function frameOf({ keyId, batch, sequence, hour, filters, groupTag = NO_GROUP }) {
  const sizes = [...new Set(filters.map((filter) => filter.length))];
  const runs = sizes.map((size) => filters.filter((filter) => filter.length === size));

  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header.write("BTF\x01");
  header.writeUInt32LE(runs.length, 4);
  header.write(keyId, 8, "hex");
  header.writeBigUInt64LE(batch, 16);
  header.writeBigUInt64LE(sequence, 24);

  const entries = runs.map((run) => {
    const entry = Buffer.concat([groupTag], RUN_BYTES);
    entry.writeInt32LE(hour, 8);
    entry.writeUInt16LE(run.length, 12);
    entry.writeUInt8(Math.log2(8 * run[0].length), 14);
    return entry;
  });
  return Buffer.concat([header, ...entries, ...runs.flat()]);
}

export const partitionOf = (batch, sequence, partitions) => Number((batch + sequence) % BigInt(partitions));
