// Lines of JSON, as the rows of frames.

import { filterOf } from "./wire/frames.js";
import { normalised } from "./wire/key.js";

const MAX_BASKET_ITEMS = 10_000;
const MILLISECONDS_PER_HOUR = 3_600_000;
// Without an offset, Date would take this machine's time zone.
const ZONED_TIME = /^(\d{4}-\d\d-\d\d)T[\d:.]+(Z|[+-]\d\d:\d\d)$/;

export class OrderReader {
  #key;
  #itemOf;
  #groupOf;

  constructor(key) {
    this.#key = key;
    this.#itemOf = remembering((name) => key.item(name));
    this.#groupOf = remembering((name) => (name ? key.group(name) : undefined));
  }

  rowOf(line) {
    const { items, id, group, time, cancelled } = JSON.parse(line) ?? {};
    const tag = id == null ? undefined : this.#tagOf(id);
    const hour = Math.floor((time == null ? Date.now() : millisecondsOf(time)) / MILLISECONDS_PER_HOUR);
    if (typeof (cancelled ?? false) !== "boolean") throw new Error("`cancelled` must be true or false");
    if (cancelled) {
      if (!tag) throw new Error("a cancellation needs an `id`");
      return { tag, hour, cancelled, items: [], filter: filterOf([]) };
    }
    const basket = namesOf(items).map(this.#itemOf);
    return { tag, hour, items: basket, filter: filterOf(basket), group: this.#groupOf(nameOf(group ?? "")) };
  }

  #tagOf(id) {
    const name = nameOf(id);
    if (!name) throw new Error("`id` is empty");
    return this.#key.orderTag(name.replace(/^(-?\d+)\.0+$/, "$1"));
  }
}

function namesOf(items) {
  if (!Array.isArray(items)) throw new Error("`items` must be a list");
  const names = new Set(items.map(nameOf).filter(Boolean));
  if (names.size > MAX_BASKET_ITEMS) throw new Error(`a basket has over ${MAX_BASKET_ITEMS} items`);
  return [...names];
}

function nameOf(value) {
  // JSON.parse has rounded a larger number, so two ids could become one.
  if (typeof value !== "string" && !Number.isSafeInteger(value)) {
    throw new Error("a name or an id must be text, or a whole number under 2^53");
  }
  return normalised(String(value));
}

function millisecondsOf(time) {
  const day = ZONED_TIME.exec(time)?.[1];
  const milliseconds = Date.parse(time);
  // Date takes 30 February for a day in March.
  if (!day || Number.isNaN(milliseconds) || !new Date(day).toJSON().startsWith(day)) {
    throw new Error("`time` must be like 2024-01-31T09:30:00Z or 2024-01-31T10:30:00+01:00");
  }
  return milliseconds;
}

function remembering(compute) {
  const known = new Map();
  return (name) => known.get(name) ?? known.set(name, compute(name)).get(name);
}
