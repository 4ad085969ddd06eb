// A producer for docs/wire-format.md, which shares no code with bloomtally.
//
//     npm install
//     bloomtally keygen producer.key --producer-of owner.key
//     node producer.js producer.key HOST:PORT PREFIX < orders.jsonl
//
// Each line of input is an order, and is sent as it arrives. A basket needs only `items`. A later line with the
// same `id` replaces it, and a cancellation takes it out for good:
//
//     {"id": "A-1001", "items": ["tea", "milk"], "group": "north", "time": "2024-01-31T09:30:00Z"}
//     {"id": "A-1001", "cancelled": true}
//
// Where there are ACLs, it needs a producer's.

import { readFileSync } from "node:fs";
import { Log } from "./log.js";
import { OrderReader } from "./orders.js";
import { Stream } from "./stream.js";
import { ProducerKey } from "./wire/key.js";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** The whole lines that have arrived, as often as some do. They stay bytes, so that a bad one has a number. */
async function* arrivals(input) {
  let unfinished = "";
  for await (const bytes of input) {
    const lines = bytes.toString("latin1").split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield lines.map((line) => Buffer.from(line, "latin1"));
  }
  yield [Buffer.from(unfinished, "latin1")];
}

/** A stream counts as it comes, so a bad line stops it with all earlier lines sent and no later one. */
async function sendAll(input, reader, stream) {
  let lineNumber = 0;
  let sent = 0;
  for await (const lines of arrivals(input)) {
    const rows = [];
    try {
      for (const line of lines) {
        lineNumber++;
        const text = UTF8.decode(line);
        if (text.trim()) rows.push(reader.rowOf(text));
      }
    } catch (error) {
      throw new Error(`line ${lineNumber}: ${error.message}; only the lines before it were sent`);
    } finally {
      if (rows.length) await stream.send(rows);
      sent += rows.length;
    }
  }
  return sent;
}

async function main([keyFile, broker, prefix]) {
  if (!prefix) throw new Error("usage: node producer.js PRODUCER_KEY HOST:PORT PREFIX < orders.jsonl");
  const key = new ProducerKey(JSON.parse(readFileSync(keyFile)));
  await using log = new Log(broker);
  const stream = new Stream(key, log, prefix, "producer.js");
  await stream.open();
  const sent = await sendAll(process.stdin, new OrderReader(key), stream);
  await stream.close();
  console.log(`Sent ${sent} orders.`);
}

/** Kafka's client wraps a cause in an error for each layer and each try. */
function reasonOf(error) {
  const cause = error.errors?.at(-1) ?? error.cause;
  return cause ? `${error.message} ${reasonOf(cause)}` : error.message;
}

main(process.argv.slice(2)).catch((error) => {
  console.error(reasonOf(error));
  process.exitCode = 1;
});
