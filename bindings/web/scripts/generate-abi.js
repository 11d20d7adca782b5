// Writes src/abi.ts from the C header: its constants, the layout of its structs on wasm32, and the types of its calls.
// So the type checker finds any call that has drifted from the header.

import { readFileSync, writeFileSync } from "node:fs";

const header = readFileSync(new URL("../../c/include/forerun.h", import.meta.url), "utf8")
  .replaceAll(/\/\*.*?\*\//gs, "")
  .replaceAll(/\/\/.*/g, "");
const matches = (pattern) => [...header.matchAll(pattern)].map((match) => match.slice(1));

const constants = new Map(matches(/^#define FORERUN_(\w+) +\(?(-?[\d.]+)\)? *$/gm));
const sizes = { uint8_t: 1, uint16_t: 2, uint32_t: 4, int32_t: 4, float: 4, uint64_t: 8, double: 8 };
const types = new Map(Object.entries(sizes).map(([name, size]) => [name, { size, alignment: size }]));
for (const [type, alias] of matches(/typedef (\w+) (\w+);/g)) types.set(alias, types.get(type));

const roundUp = (size, alignment) => Math.ceil(size / alignment) * alignment;

function layOut([name, body]) {
  const offsets = [];
  let [size, alignment] = [0, 1];
  for (const field of body.split(";").slice(0, -1)) {
    const [, typeName, fieldName, length = "1"] = /^\s*(?:struct )?(\w+) (\w+)(?:\[(\w+)\])?$/.exec(field) ?? [];
    const [type, count] = [types.get(typeName), Number(constants.get(length.replace("FORERUN_", "")) ?? length)];
    if (!type || !count) throw new Error(`cannot lay out \`${field.trim()}\` in ${name}`);
    size = roundUp(size, type.alignment);
    offsets.push(`${fieldName}: ${size}`);
    [size, alignment] = [size + count * type.size, Math.max(alignment, type.alignment)];
  }
  size = roundUp(size, alignment);
  types.set(name, { size, alignment });
  return `export const ${name.replace("forerun_", "")} = { SIZE: ${size}, ${offsets.join(", ")} } as const;`;
}

function declare([result, name, parameters]) {
  const typed = parameters.split(",").flatMap((parameter) => {
    const [, type, parameterName] = /^\s*(.+[ *])(\w+)\s*$/.exec(parameter) ?? [];
    return type ? [`${parameterName}: ${type.trim() === "uint64_t" ? "bigint" : "number"}`] : [];
  });
  return `  ${name}: (${typed.join(", ")}) => ${result.trim() === "void" ? "void" : "number"};`;
}

const lines = [
  "// Generated from the C header by scripts/generate-abi.js.",
  ...[...constants].map(([name, value]) => `export const ${name} = ${value};`),
  ...matches(/typedef struct (\w+) \{(.*?)\}/gs).map(layOut),
  "export interface Calls {",
  ...matches(/^([\w ]+[ *])(forerun_\w+)\(([^)]*)\);/gm).map(declare),
  "}",
];
writeFileSync(new URL("../src/abi.ts", import.meta.url), `${lines.join("\n")}\n`);
