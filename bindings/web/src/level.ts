import { Config } from "./config.js";
import { Handle, makeFrom } from "./handle.js";
import { Block } from "./memory.js";
import { bytes, noOthers, refuse, vector, whole } from "./values.js";
import { wasm } from "./wasm.js";

/** Ground, below which everything is solid. */
export interface HeightField {
  /** Above the corner, row by row. */
  heights: ArrayLike<number>;
  /** How many are in each row. */
  columns: number;
  corner: ArrayLike<number>;
  /** Along X. */
  columnStep: number;
  /** Along the other level axis. */
  rowStep: number;
}

/** Floors and walls for `Receiver.setLevel`, which checks them, in the config's axes and units. */
export class Level extends Handle {
  constructor(config: Config) {
    super(makeFrom(config, Config, "Config", wasm.forerun_level_new), wasm.forerun_level_free);
  }

  /**
   * Adds triangles, with three coordinates for each vertex and three indices for each triangle, as three.js has them:
   * (b - a) × (c - a) points out. Whatever lies behind the nearest one is solid, so a wall needs a thickness.
   */
  addMesh(coordinates: ArrayLike<number>, indices: ArrayLike<number>): this {
    const [vertices, triangles] = [rows(coordinates, 3, "coordinates"), rows(indices, 3, "indices")];
    const wholes = Uint32Array.from(indices, (index) => whole(index, "index"));
    lend(Float32Array.from(coordinates), (first) =>
      lend(wholes, (index) => this.check(wasm.forerun_level_add_mesh(this.pointer, first, vertices, index, triangles))),
    );
    return this;
  }

  addHeightField(field: HeightField): this {
    const { heights, columns, corner, columnStep, rowStep, ...others } = field;
    noOthers(others);
    const size = [whole(columns, "columns"), rows(heights, columns, "heights")] as const;
    const place = [...vector(corner, "corner"), columnStep, rowStep] as const;
    lend(Float32Array.from(heights), (first) =>
      this.check(wasm.forerun_level_add_height_field(this.pointer, first, ...size, ...place)),
    );
    return this;
  }
}

const rows = (values: ArrayLike<number>, width: number, name: string): number =>
  values?.length % width === 0
    ? values.length / width
    : refuse(`number of ${name}`, `a multiple of ${width}`, values?.length);

/** A level's arrays are large, so their room is not kept. */
function lend(values: ArrayBufferView, use: (pointer: number) => void): void {
  const block = new Block();
  try {
    use(block.hold(bytes(values, "array")));
  } finally {
    wasm.forerun_free(block.pointer, block.size);
  }
}
