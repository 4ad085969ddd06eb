// Prints what the example producer makes of the wire format's vectors: node vectors.mjs PRODUCER_KEY < vectors

import { readFileSync } from "node:fs";
import { OrderReader } from "../../examples/javascript/orders.js";
import { frameOf, framesOf } from "../../examples/javascript/wire/frames.js";
import { ProducerKey } from "../../examples/javascript/wire/key.js";
import { messageIn, recordOf } from "../../examples/javascript/wire/messages.js";
import { HPKE_SUITE, join, openGCM } from "../../examples/javascript/wire/primitives.js";
import { openBox, placeOf } from "../../examples/javascript/wire/seals.js";

const { parts, items, basket, frame, records } = JSON.parse(readFileSync(0));
const key = new ProducerKey(JSON.parse(readFileSync(process.argv[2])));

function recordWith(seal) {
  const record = records.find((record) => record.seal === seal);
  return { ...record, topic: `bloomtally.${record.topic}`, value: Buffer.from(record.value, "base64") };
}

/** A producer can open only the box around the session key. The rest takes a worker's part. */
async function openFrame({ topic, partition, value }) {
  const header = value.subarray(0, 13);
  const wrap = openBox(key.parts.shared, value.subarray(13, 141), header);
  const pair = {
    privateKey: await HPKE_SUITE.DeserializePrivateKey(Buffer.from(parts["frame opening"], "hex")),
    publicKey: await HPKE_SUITE.DeserializePublicKey(key.parts["frame address"]),
  };
  const sessionKey = await HPKE_SUITE.Open(pair, wrap.subarray(0, 32), wrap.subarray(32), { info: header });
  return openGCM(sessionKey, value.subarray(141, 153), value.subarray(153), join(header, placeOf(topic, partition)));
}

const time = new Date(basket.hour * 3_600_000);
const row = new OrderReader(key).rowOf(JSON.stringify({ ...basket, id: basket.order, time }));
const [{ partition, rows }] = framesOf([row], frame.partitions);
const claim = recordWith("claim");

console.log(
  JSON.stringify({
    items: items.map(({ name }) => key.item(name)),
    basket: { filter: row.filter.toString("hex"), group_tag: row.group.id, order_tag: row.tag.toString("hex") },
    partition,
    frame: frameOf({ ...frame, hashes: key.hashes, rows }).toString("hex"),
    opened_frame: (await openFrame(recordWith("frame"))).toString("hex"),
    claim_key: recordOf(key, claim.topic, claim.name, JSON.parse(claim.text)).key.toString(),
    opened_claim: messageIn(key, claim.topic, claim, "claim"),
    moved_claim: messageIn(key, "other.control", claim, "claim") ?? null,
  }),
);
