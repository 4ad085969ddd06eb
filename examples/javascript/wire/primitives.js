// The terms at the top of docs/wire-format.md. Node's own unkeyed BLAKE2b has one length, and Node has no HPKE.

import { createCipheriv, createDecipheriv, hkdfSync, verify } from "node:crypto";
import { blake2b } from "@noble/hashes/blake2.js";
import { AEAD_AES_256_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";

const TAG_BYTES = 16;

export const NOTHING = Buffer.alloc(0);
export const HPKE_SUITE = new CipherSuite(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_256_GCM);

/** Bytes and texts, one after another. */
export const join = (...pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece)));

/** A number from 0 up, little-endian. */
export function unsigned(number, length) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(number));
  return bytes.subarray(0, length);
}

export const H = (key, data, length) => Buffer.from(blake2b(Buffer.from(data), { key, dkLen: length }));

export const unkeyed = (data, length) => H(undefined, data, length);

export const HKDF = (secret, salt, info, length) => Buffer.from(hkdfSync("sha256", secret, salt, info, length));

export function GCM(key, nonce, plaintext, data) {
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(data);
  return join(cipher.update(plaintext), cipher.final(), cipher.getAuthTag());
}

/** Throws unless the ciphertext and the data are as they were sealed. */
export function openGCM(key, nonce, sealed, data) {
  const cipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
  cipher.setAAD(data).setAuthTag(sealed.subarray(-TAG_BYTES));
  return join(cipher.update(sealed.subarray(0, -TAG_BYTES)), cipher.final());
}

export function isSigned(publicKey, data, signature) {
  const key = { kty: "OKP", crv: "Ed25519", x: publicKey.toString("base64url") };
  return verify(null, data, { key, format: "jwk" }, signature);
}

export async function HPKE(address, plaintext, info) {
  const recipient = await HPKE_SUITE.DeserializePublicKey(address);
  const { encapsulatedSecret, ciphertext } = await HPKE_SUITE.Seal(recipient, plaintext, { info });
  return join(encapsulatedSecret, ciphertext);
}
