// "Keys" and "Items, groups and orders": a producer key, and what it makes of names.

import murmur from "murmurhash3js-revisited";
import { GCM, H, NOTHING, join, unkeyed, unsigned } from "./primitives.js";

const POSITIONS = 2 ** 20;
const MAX_NAME_BYTES = 1024;
const LABEL_BLOCK_BYTES = 64;

// Not \s, which lacks U+001C to U+001F and U+0085, and has U+FEFF.
const TRIMMED = /[^\p{White_Space}\x1c-\x1f](.*[^\p{White_Space}\x1c-\x1f])?/su;

/** The one spelling of an item's name, a group's name or an order's id. It may be empty. */
export function normalised(text) {
  const name = (text.match(TRIMMED)?.[0] ?? "").normalize("NFC").replaceAll("\u00a0", " ");
  if (!name.isWellFormed()) throw new Error("a name has half of a surrogate pair");
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw new Error(`a name has over ${MAX_NAME_BYTES} bytes`);
  return name;
}

/** Every name given to it must be normalised. */
export class ProducerKey {
  constructor({ v, type, id, hashes, parts, check }) {
    if (v !== 2 || type !== "producer") {
      throw new Error("this needs a producer key: bloomtally keygen producer.key --producer-of OWNER_KEY");
    }
    this.id = id;
    this.hashes = hashes;
    this.parts = Object.fromEntries(Object.keys(parts).sort().map((name) => [name, Buffer.from(parts[name], "hex")]));
    if (unkeyed(join(`${id} ${hashes} `, ...Object.values(this.parts)), 8).toString("hex") !== check) {
      throw new Error("the key file is damaged");
    }
  }

  item(name) {
    const positions = positionsOf(H(this.parts.item, name, 32), this.hashes);
    const id = unkeyed(join(...positions.map((position) => unsigned(position, 4))), 8).toString("hex");
    return { id, positions, label: labelOf(this.parts.label, name) };
  }

  /** `id` is the tag as JSON spells it. */
  group(name) {
    const tag = H(this.parts.group, name, 8);
    return { tag, id: Buffer.from(tag).reverse().toString("hex"), label: this.sealName(name) };
  }

  orderTag(id) {
    return H(this.parts.order, id, 16);
  }

  /** The label of a batch or a group. */
  sealName(name) {
    return labelOf(this.parts["batch name"], name);
  }
}

function positionsOf(token, count) {
  const positions = [];
  for (let seed = 0; positions.length < count; seed++) {
    // The library spells h1 and h2 in big-endian hex.
    const hash = Buffer.from(murmur.x64.hash128(token, seed), "hex").swap64();
    for (let at = 0; at < hash.length; at += 4) positions.push(hash.readUInt32LE(at) % POSITIONS);
  }
  return positions.slice(0, count);
}

function labelOf(part, name) {
  const marked = join(name, [0x80]);
  const padded = Buffer.concat([marked], LABEL_BLOCK_BYTES * Math.ceil(marked.length / LABEL_BLOCK_BYTES));
  const nonce = H(H(part, "nonce", 32), padded, 12);
  return join(nonce, GCM(H(part, "cipher", 32), nonce, padded, NOTHING)).toString("base64");
}
