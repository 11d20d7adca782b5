// Steps that make the module smaller, and that Binaryen has no pass for. None changes what a call does.

import binaryen from "binaryen";

import { unreached, withoutRelocations } from "./reach.js";
import { bodiesOf, segmentsOf } from "./reader.js";

/** A panic ends in a trap, and there is nowhere to print its message. So these need do no more than trap. */
const PANICS = /^_ZN4core(9panicking|.*_fail(ed|_rt)?17h)|^_ZN5alloc.*(handle_alloc_error|capacity_overflow)/;
/** Trait objects keep these alive, but only a panic calls one. So an error's text must not use `{:?}`. */
const DEBUG = /core\.\.fmt\.\.Debug/;
/** Printing any float links this, but only a precision calls it. So an error's text must not use `{:.3}` either. */
const PRECISION = /float_to_decimal_common_exact/;
/** The compiler merges identical functions, so another crate's `Debug` of up to this size may be a `Display` too. */
const FORWARDER_BYTES = 96;
/** The data follows a stack of this size. */
const DATA_START = 1 << 20;

/** Takes the compiler's output, and leaves out the exports whose names match `unwanted`, if that is given. */
export function withBarePanics(original, unwanted) {
  const bytes = withoutLocations(original);
  const named = binaryen.readBinary(withoutRelocations(bytes));
  const cut = bodiesOf(bytes).map((body, index) => {
    const name = binaryen.Function.getName(named.getFunctionByIndex(index));
    const isDebug = DEBUG.test(name) && (name.includes("forerun") || body.length > FORWARDER_BYTES);
    return PANICS.test(name) || PRECISION.test(name) || isDebug;
  });
  const exports = WebAssembly.Module.exports(new WebAssembly.Module(bytes)).map(({ name }) => name);
  const wanted = exports.filter((name) => !unwanted?.test(name));
  // Binaryen removes no data, and no function that is in the table.
  for (const { view, index } of unreached(bytes, wanted, (index) => cut[index])) {
    if (index === undefined) view.fill(0);
    else cut[index] = true;
  }

  const module = binaryen.readBinary(withoutRelocations(bytes));
  module.setFeatures(binaryen.Features.SIMD128 | binaryen.Features.BulkMemory | binaryen.Features.BulkMemoryOpt);
  for (const [index, isCut] of cut.entries()) {
    if (isCut) binaryen.Function.setBody(module.getFunctionByIndex(index), module.unreachable());
  }
  for (const name of exports) if (!wanted.includes(name)) module.removeExport(name);
  return module.emitBinary();
}

/** Zeroes where each panic is in the source: a pointer to a file's name, that name's length, a line and a column. */
function withoutLocations(original) {
  const bytes = Buffer.from(original);
  // The first segment holds the constants.
  const [[{ address, data }], dead] = [segmentsOf(bytes), []];
  if (address !== DATA_START) throw new Error("the module's data has moved");
  for (let at = 0; at + 16 <= data.length; at += 4) {
    const start = data.readUInt32LE(at) - DATA_START;
    const end = start + data.readUInt32LE(at + 4);
    const isName = start >= 0 && end < data.length && /^[\w./-]+\.rs\0$/.test(data.toString("latin1", start, end + 1));
    if (isName) dead.push([at, at + 16], [start, end]);
  }
  for (const [start, end] of dead) data.fill(0, start, end);
  return bytes;
}

/**
 * Names the functions so that `--reorder-functions-by-name` puts each after those most like it. gzip finds a repeat
 * only within 32 kB, and codes a near one in fewer bits.
 */
export function namedByLikeness(bytes) {
  const ranks = [];
  chain(bodiesOf(bytes)).forEach((index, rank) => (ranks[index] = rank));
  const names = ranks.flatMap((rank, index) => [...leb(index), ...block(Buffer.from(`f${1e6 + rank}`))]);
  const section = [...block(Buffer.from("name")), 1, ...block([...leb(ranks.length), ...names])];
  return Buffer.concat([bytes, Buffer.from([0, ...block(section)])]);
}

/** An order in which each body shares the most runs of four bytes, for its size, with the last few kilobytes. */
function chain(bodies) {
  const runs = bodies.map((body) => new Set(Array.from({ length: body.length - 3 }, (_, at) => body.readUInt32LE(at))));
  const holders = new Map();
  runs.forEach((own, index) => own.forEach((run) => (holders.get(run) ?? holders.set(run, []).get(run)).push(index)));
  const [scores, left, order] = [new Float64Array(bodies.length), new Set(bodies.keys()), []];
  const likeness = (index) => scores[index] / (runs[index].size + 20) ** 0.8;
  while (left.size > 0) {
    const next = [...left].reduce((best, index) => (likeness(index) > likeness(best) ? index : best));
    left.delete(next);
    order.push(next);
    const kept = Math.exp(-bodies[next].length / 8000);
    for (const index of left) scores[index] *= kept;
    for (const run of runs[next]) {
      // A rare run says more than a common one.
      const sharers = holders.get(run);
      if (sharers.length < 200) for (const index of sharers) scores[index] += 1 / sharers.length;
    }
  }
  return order;
}

const leb = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...leb(number >>> 7)]);
const block = (bytes) => [...leb(bytes.length), ...bytes];
