// Lists what a package exports, with each member, parameter and case of a union on a line of its own.
//
// Usage: node list-typescript.mjs ENTRY.d.ts...

import console from "node:console";
import { createRequire } from "node:module";
import { argv } from "node:process";

const ts = createRequire(import.meta.url)("../bindings/web/node_modules/typescript");
const program = ts.createProgram(argv.slice(2), { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
const checker = program.getTypeChecker();

const show = (type, flags = 0) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation | flags);
const isOurs = (symbol) =>
  symbol?.declarations?.some((node) => !program.isSourceFileDefaultLibrary(node.getSourceFile()));
const modifiers = (node) => (node ? ts.getCombinedModifierFlags(node) : 0);
const isPublic = (node) => !(modifiers(node) & ts.ModifierFlags.NonPublicAccessibilityModifier);
// The checker's name for a symbol-keyed member ends in a number that differs from run to run.
const nameOf = (member) => member.name.replace(/^__@(\w+)@\d+$/, "[Symbol.$1]");

function listSignature(path, signature) {
  if (!isPublic(signature.declaration)) return;
  const parameters = signature.parameters;
  const required = parameters.filter((each) => !checker.isOptionalParameter(each.valueDeclaration)).length;
  for (let count = required; count <= parameters.length; count++) console.log(`${path} takes ${count} arguments`);
  parameters.forEach((each, index) => listArgument(`${path} argument ${index + 1}`, checker.getTypeOfSymbol(each)));
  listResult(`${path} result`, signature.getReturnType());
}

// An object that the caller writes may gain only optional members.
function listArgument(path, type) {
  listType(path, type);
  const given = type.getNonNullableType();
  if (isOurs(given.symbol) && !given.isClass()) {
    const required = given.getProperties().filter((member) => !(member.flags & ts.SymbolFlags.Optional));
    console.log(`${path} needs {${required.map(nameOf).sort().join(", ")}}`);
  }
}

// A union may gain cases, but callers would not expect `undefined` or `null` to be one.
function listResult(path, type) {
  listType(path, type);
  if (type === type.getNonNullableType()) console.log(`${path} is always present`);
}

function listMembers(path, type) {
  for (const signature of type.getCallSignatures()) listSignature(`${path}()`, signature);
  for (const signature of type.getConstructSignatures()) listSignature(`${path} constructor`, signature);
  for (const member of type.getProperties()) {
    const node = member.valueDeclaration;
    if (!isOurs(member) || !isPublic(node) || member.name.startsWith("#")) continue;
    const name = `${path}.${nameOf(member)}`;
    const isGetter = member.flags & ts.SymbolFlags.GetAccessor && !(member.flags & ts.SymbolFlags.SetAccessor);
    const isReadonly = isGetter || modifiers(node) & ts.ModifierFlags.Readonly;
    if (!isReadonly && !(member.flags & ts.SymbolFlags.Method)) console.log(`${name} is writable`);
    const list = member.flags & ts.SymbolFlags.Method ? listType : listResult;
    list(name + (member.flags & ts.SymbolFlags.Optional ? "?" : ""), checker.getTypeOfSymbol(member));
  }
}

// An exported type is given by name, since it is listed under that name. Any other type of ours is spelt out.
function listType(path, type, isDefinition = false) {
  const isNamed = !isDefinition && exported.has(type);
  if (!isNamed && type.isUnion()) {
    // Tell the cases of a tagged union apart by their tags.
    for (const each of type.types) {
      const tag = each.getProperty("type");
      listType(tag && isOurs(tag) ? `${path}[${show(checker.getTypeOfSymbol(tag))}]` : path, each);
    }
  } else if (!isNamed && checker.isArrayType(type)) {
    console.log(`${path}: ${type.symbol.name}`);
    listType(`${path}[]`, checker.getTypeArguments(type)[0]);
  } else if (!isNamed && (type.isIntersection() || isOurs(type.symbol))) {
    listMembers(path, type);
  } else {
    console.log(`${path}: ${show(type, isDefinition ? ts.TypeFormatFlags.InTypeAlias : 0)}`);
  }
}

const symbols = argv
  .slice(2)
  .flatMap((entry) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))))
  .map((symbol) => [symbol.name, symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol]);
const types = symbols.filter(([, symbol]) => symbol.flags & ts.SymbolFlags.Type);
const exported = new Set(types.map(([, symbol]) => checker.getDeclaredTypeOfSymbol(symbol)));

for (const [name, symbol] of types) listType(name, checker.getDeclaredTypeOfSymbol(symbol), true);
for (const [name, symbol] of symbols.filter(([, symbol]) => symbol.flags & ts.SymbolFlags.Value)) {
  console.log(`export ${name}`);
  listType(`export ${name}`, checker.getTypeOfSymbol(symbol));
}
