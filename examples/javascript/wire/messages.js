// "Messages": a producer's records on `control`. Each of its messages is a single part.

import { randomBytes } from "node:crypto";
import { HKDF, NOTHING, join, unsigned } from "./primitives.js";
import { SEAL, keyIdOf, openPart, placeOf, sealPart } from "./seals.js";

const PART_HEADER_BYTES = 22;
const SEAL_OF = {
  claim: SEAL.claim,
  announcement: SEAL.shared,
  batch: SEAL.shared,
  delivery: SEAL.shared,
  retraction: SEAL.owner,
};

export function recordOf(key, topic, name, message) {
  const text = Buffer.from(JSON.stringify(message));
  const firstOfOne = join(randomBytes(8), unsigned(0, 4), unsigned(1, 4));
  const part = join(firstOfOne, unsigned(text.length, 4), unsigned(Buffer.byteLength(name), 2), name, text);
  const recordKey = HKDF(key.parts.shared, NOTHING, `bloomtally record key ${topic} ${name}`, 16).toString("hex");
  const value = sealPart(key, SEAL_OF[message.type], placeOf(topic, 0, recordKey), part);
  return { partition: 0, key: Buffer.from(recordKey), value };
}

/** The message that a record holds, if it is of this type and has that type's seal. */
export function messageIn(key, topic, record, type) {
  const part = openPart(key, SEAL_OF[type], placeOf(topic, 0, record.key), record.value);
  if (!part) return undefined;
  const textStart = PART_HEADER_BYTES + part.readUInt16LE(20);
  const message = JSON.parse(part.subarray(textStart, textStart + part.readUInt32LE(16)));
  return message.type === type ? message : undefined;
}

/** Why a record forbids this key to claim the prefix, if it does. */
export function obstacleIn(key, record) {
  if (String(record.key).startsWith("claim/")) return "is in format 1: its owner must run `bloomtally upgrade`";
  const claimant = keyIdOf(record.value, SEAL.claim);
  if (claimant && claimant !== key.id) return `belongs to the key ${claimant}, not to ${key.id}`;
  return undefined;
}
