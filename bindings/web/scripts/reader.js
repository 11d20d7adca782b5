// Reads the parts of a WebAssembly module.

export const [CODE_SECTION, DATA_SECTION] = [10, 11];

export class Reader {
  constructor(bytes, at = 0) {
    [this.bytes, this.at] = [bytes, at];
  }

  number() {
    const byte = this.bytes.readUInt8(this.at++);
    return byte < 128 ? byte : (byte & 127) + 128 * this.number();
  }

  /** A view of the bytes that follow a length. */
  block() {
    const length = this.number();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  section(id) {
    while (this.number() !== id) this.block();
    return this.block();
  }

  /** A reader of the custom section of this name. */
  custom(name) {
    const section = new Reader(this.section(0));
    return section.block().toString() === name ? section : this.custom(name);
  }

  /** Reads a count, and then so many items. */
  list(read) {
    return Array.from({ length: this.number() }, read);
  }
}

/** The module imports nothing, so each body is at its function's index. */
export function bodiesOf(bytes) {
  const code = new Reader(new Reader(bytes, 8).section(CODE_SECTION));
  return code.list(() => code.block());
}

/** The contents of each segment of data. */
export function segmentsOf(bytes) {
  const data = new Reader(new Reader(bytes, 8).section(DATA_SECTION));
  return data.list(() => {
    // Its mode, `i32.const`, its address and `end`.
    const [, , address] = [data.number(), data.number(), data.number(), data.number()];
    return { address, data: data.block() };
  });
}
