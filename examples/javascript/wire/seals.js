// "Seals". A producer makes claim, shared and frame seals, and opens claim, shared and owner seals.

import { randomBytes } from "node:crypto";
import { GCM, HKDF, HPKE, NOTHING, isSigned, join, openGCM, unsigned } from "./primitives.js";

export const SEAL = { claim: 1, shared: 2, owner: 3, frame: 6 };

const HEADER_BYTES = 13;
const SALT_BYTES = 32;
const NONCE_BYTES = 12;
const SIGNATURE_BYTES = 64;
const PADDED_LENGTHS = [512, 2048, 8192, 32768];

export const headerOf = (seal, keyId) => join("BTS", [2, seal], Buffer.from(keyId, "hex"));

/** The key id in a record's header, if the record has this seal. */
export function keyIdOf(value, seal) {
  const keyId = value.subarray(HEADER_BYTES - 8, HEADER_BYTES).toString("hex");
  return value.subarray(0, HEADER_BYTES).equals(headerOf(seal, keyId)) ? keyId : undefined;
}

export function placeOf(topic, partition, recordKey) {
  return join(unsigned(Buffer.byteLength(topic), 2), unsigned(partition, 4), topic, recordKey ?? NOTHING);
}

function padded(plaintext) {
  const length = PADDED_LENGTHS.find((length) => plaintext.length <= length);
  return Buffer.concat([plaintext], length ?? plaintext.length);
}

const boxKey = (secret, salt) => HKDF(secret, salt, "bloomtally record", 32);

function box(secret, plaintext, data) {
  const salt = randomBytes(SALT_BYTES);
  return join(salt, GCM(boxKey(secret, salt), Buffer.alloc(NONCE_BYTES), plaintext, data));
}

export function openBox(secret, boxed, data) {
  const key = boxKey(secret, boxed.subarray(0, SALT_BYTES));
  return openGCM(key, Buffer.alloc(NONCE_BYTES), boxed.subarray(SALT_BYTES), data);
}

/** A record's value under the claim seal or the shared one. */
export function sealPart(key, seal, place, part) {
  const header = headerOf(seal, key.id);
  return join(header, box(key.parts.shared, padded(part), join(header, place)));
}

/** A record's plaintext, with the padding left on; undefined for a record that does not open. */
export function openPart(key, seal, place, value) {
  if (keyIdOf(value, seal) !== key.id) return undefined;
  const header = headerOf(seal, key.id);
  const body = value.subarray(HEADER_BYTES, seal === SEAL.owner ? -SIGNATURE_BYTES : undefined);
  if (seal === SEAL.owner) {
    const signed = join(header, unsigned(place.length, 4), place, body);
    if (!isSigned(key.parts["owner verifying"], signed, value.subarray(-SIGNATURE_BYTES))) return undefined;
  }
  try {
    return openBox(key.parts.shared, body, join(header, place));
  } catch {
    return undefined;
  }
}

/** Draws a session key, and gives the function that seals this run's frames with it. */
export async function frameSealer(key) {
  const header = headerOf(SEAL.frame, key.id);
  const sessionKey = randomBytes(32);
  const boxedKey = box(key.parts.shared, await HPKE(key.parts["frame address"], sessionKey, header), header);
  return (place, frame) => {
    const nonce = randomBytes(NONCE_BYTES);
    return join(header, boxedKey, nonce, GCM(sessionKey, nonce, padded(frame), join(header, place)));
  };
}
