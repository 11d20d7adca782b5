// Follows the linker's relocations, as the linker did, to find what is still used once some functions are cut off.

import { bodiesOf, CODE_SECTION, DATA_SECTION, Reader, segmentsOf } from "./reader.js";

const SYMBOL_TABLE = 8;
const [FUNCTION, DATA, SECTION] = [0, 1, 3];
const UNDEFINED = 0x10;
/** The types of relocation that wasm32 gives an addend. */
const WITH_ADDEND = [3, 4, 5, 8, 9, 11];

/** Each symbol that stands for some bytes, with a view of them. */
function symbolsOf(bytes) {
  const [bodies, segments, linking] = [bodiesOf(bytes), segmentsOf(bytes), new Reader(bytes, 8).custom("linking")];
  const table = new Reader(new Reader(linking.bytes, linking.at + 1).section(SYMBOL_TABLE));
  return table.list(() => {
    const [kind, flags] = [table.number(), table.number()];
    const index = kind === DATA ? undefined : table.number();
    const name = kind === SECTION ? "" : table.block().toString();
    if (kind === FUNCTION) return { name, index, view: bodies[index] };
    if (kind !== DATA || flags & UNDEFINED) return undefined;
    const [segment, offset, size] = [table.number(), table.number(), table.number()];
    return { name, view: segments[segment]?.data.subarray(offset, offset + size) };
  });
}

/** The functions and constants that no export in `roots` reaches, without going through a function that `isCut`. */
export function unreached(bytes, roots, isCut) {
  const symbols = symbolsOf(bytes);
  const uses = Object.entries({ CODE: CODE_SECTION, DATA: DATA_SECTION }).flatMap(([name, id]) => {
    const [start, relocations] = [
      new Reader(bytes, 8).section(id).byteOffset,
      new Reader(bytes, 8).custom(`reloc.${name}`),
    ];
    relocations.number();
    return relocations.list(() => {
      const [type, offset, index] = [relocations.number(), relocations.number(), relocations.number()];
      if (WITH_ADDEND.includes(type)) relocations.number();
      // Type 6 names a signature, and not a symbol.
      return { at: start + offset, symbol: type === 6 ? undefined : symbols[index] };
    });
  });
  const reached = new Set(symbols.filter((symbol) => symbol && roots.includes(symbol.name)));
  for (const { view, index } of reached) {
    if (!view || isCut(index)) continue;
    for (const { at, symbol } of uses) {
      if (symbol && at >= view.byteOffset && at < view.byteOffset + view.length) reached.add(symbol);
    }
  }
  // Symbols may share their bytes.
  const isKept = new Uint8Array(bytes.buffer.byteLength);
  for (const { view } of reached) if (view) isKept.fill(1, view.byteOffset, view.byteOffset + view.length);
  const isFree = ({ byteOffset, length }) => !isKept.subarray(byteOffset, byteOffset + length).includes(1);
  return symbols.filter((symbol) => symbol?.view && isFree(symbol.view));
}

/** A copy with no symbols or relocations, which Binaryen cannot keep up to date. */
export function withoutRelocations(bytes) {
  const [sections, kept] = [new Reader(bytes, 8), [bytes.subarray(0, 8)]];
  while (sections.at < bytes.length) {
    const [start, id, contents] = [sections.at, sections.number(), sections.block()];
    const isDropped = id === 0 && /^(linking|reloc\.)/.test(new Reader(contents).block().toString());
    if (!isDropped) kept.push(bytes.subarray(start, sections.at));
  }
  return Buffer.concat(kept);
}
