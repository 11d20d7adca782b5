"""Lists a crate's public items with their types, which cargo-semver-checks does not compare.

Usage: list_rust.py RUSTDOC_JSON

An item is listed under each of its public paths. A type in a signature is named only by its crate and its own name,
so moving it between private modules changes no line.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = Any

# What derives add for the compiler's own use.
UNSTABLE_TRAITS = {"core::StructuralPartialEq", "core::TrivialClone"}


def variant_of(value: Json) -> tuple[str, Json]:
    """The name and contents of a Rust enum's variant, as serde writes it."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def enclosed(opening: str, parts: Iterable[str], closing: str) -> str:
    text = ", ".join(filter(None, parts))
    return opening + text + closing if text else ""


class Crate:
    def __init__(self, rustdoc: Json) -> None:
        self.index: dict[str, Json] = rustdoc["index"]
        self.paths: dict[str, Json] = rustdoc["paths"]

    def show_path(self, path: Json) -> str:
        segments = self.paths[str(path["id"])]["path"]
        return f"{segments[0]}::{segments[-1]}{self.show(path['args'])}"

    def show_bounds(self, bounds: Json) -> str:
        return " + ".join(sorted(filter(None, map(self.show, bounds))))

    def show_generics(self, generics: Json) -> str:
        parameters = []
        for parameter in generics["params"]:
            kind, inner = variant_of(parameter["kind"])
            if kind == "const":
                parameters.append(f"const {parameter['name']}: {self.show(inner['type'])}")
            elif kind == "type" and not inner["is_synthetic"]:
                parameters.append(parameter["name"] + enclosed(": ", [self.show_bounds(inner["bounds"])], ""))
        return enclosed("<", [*parameters, *map(self.show, generics["where_predicates"])], ">")

    def show_signature(self, inputs: Iterable[Json], output: Json) -> str:
        return f"({', '.join(map(self.show, inputs))})" + enclosed(" -> ", [self.show(output)], "")

    def show(self, node: Json) -> str:
        """A type, a bound or a generic argument. Lifetimes other than 'static are left out, as they can be renamed."""
        if node is None:
            return ""
        kind, inner = variant_of(node)
        match kind:
            case "primitive" | "generic":
                return str(inner)
            case "lifetime" | "outlives":
                return str(inner) if inner == "'static" else ""
            case "use" | "lifetime_predicate":
                return ""
            case "type" | "equality":
                return self.show(inner)
            case "const":
                return str(inner["value"] or inner["expr"])
            case "resolved_path":
                return self.show_path(inner)
            case "borrowed_ref":
                lifetime = "'static " if inner["lifetime"] == "'static" else ""
                return f"&{lifetime}{'mut ' * inner['is_mutable']}{self.show(inner['type'])}"
            case "tuple":
                return f"({', '.join(map(self.show, inner))})"
            case "slice":
                return f"[{self.show(inner)}]"
            case "array":
                return f"[{self.show(inner['type'])}; {inner['len']}]"
            case "impl_trait":
                return f"impl {self.show_bounds(inner)}"
            case "dyn_trait":
                return "dyn " + " + ".join(sorted(self.show_path(each["trait"]) for each in inner["traits"]))
            case "function_pointer":
                return "fn" + self.show_signature((each for _, each in inner["sig"]["inputs"]), inner["sig"]["output"])
            case "qualified_path":
                return f"{self.show(inner['self_type'])}::{inner['name']}"
            case "trait_bound":
                return ("?" if inner["modifier"] == "maybe" else "") + self.show_path(inner["trait"])
            case "bound_predicate":
                return f"{self.show(inner['type'])}: {self.show_bounds(inner['bounds'])}"
            case "constraint":
                return self.show_bounds(inner)
            case "parenthesized":
                return self.show_signature(inner["inputs"], inner["output"])
            case "angle_bracketed":
                bindings = [f"{each['name']} = {self.show(each['binding'])}" for each in inner["constraints"]]
                return enclosed("<", [*map(self.show, inner["args"]), *bindings], ">")
        raise ValueError(f"list_rust.py does not know rustdoc's `{kind}`")

    def list_members(self, parent: str, ids: Iterable[int | None], *, need_pub: bool = True) -> Iterator[str]:
        for item in filter(None, (self.index.get(str(each)) for each in ids)):
            if item["visibility"] == "public" or not need_pub:
                yield from self.list_item(parent, item["name"], item)

    def list_item(self, parent: str, name: str, item: Json) -> Iterator[str]:
        if "doc(hidden)" in str(item["attrs"]):
            return
        path = f"{parent}::{name}".removeprefix("::")
        kind, inner = variant_of(item["inner"])
        match kind:
            case "module":
                yield from self.list_members(path, inner["items"])
            case "use" if str(inner["id"]) in self.index:
                target = self.index[str(inner["id"])]
                if inner["is_glob"]:
                    yield from self.list_members(parent, target["inner"]["module"]["items"])
                else:
                    yield from self.list_item(parent, inner["name"], target)
            case "use":
                yield f"{parent}::{inner['name']}: re-export of {self.show_path({'id': inner['id'], 'args': None})}"
            case "extern_crate":
                yield f"{path}: re-export"
            case "struct" | "variant":
                yield f"{path}: {kind}"
                _, fields = variant_of(inner["kind"])
                ids = fields["fields"] if isinstance(fields, dict) else fields or []
                yield from self.list_members(path, ids, need_pub=kind == "struct")
                yield from self.list_members(path, inner.get("impls", []), need_pub=False)
            case "enum":
                yield f"{path}: enum"
                yield from self.list_members(path, inner["variants"] + inner["impls"], need_pub=False)
            case "trait":
                yield f"{path}: trait {self.show_bounds(inner['bounds'])}".rstrip()
                yield from self.list_members(path, inner["items"], need_pub=False)
            case "impl":
                yield from self.list_impl(parent, inner)
            case "function":
                signature = self.show_signature((each for _, each in inner["sig"]["inputs"]), inner["sig"]["output"])
                yield f"{path}: fn{self.show_generics(inner['generics'])}{signature}"
            case "struct_field":
                yield f"{path}: {self.show(inner)}"
            case "constant" | "assoc_const" | "static" | "type_alias" | "assoc_type":
                yield f"{path}: {kind} {self.show(inner['type'])}".rstrip()
            case _:
                raise ValueError(f"list_rust.py does not know rustdoc's `{kind}`")

    def list_impl(self, parent: str, impl: Json) -> Iterator[str]:
        if impl["trait"] is None:
            yield from self.list_members(parent, impl["items"])
        elif not impl["is_synthetic"] and not impl["blanket_impl"] and self.is_promised(impl):
            trait = self.show_path(impl["trait"])
            heading = f"{parent}: impl{self.show_generics(impl['generics'])} {trait} for {self.show(impl['for'])}"
            yield heading
            # The trait fixes its methods' signatures, but not its associated types.
            types = [each for each in impl["items"] if "assoc_type" in self.index[str(each)]["inner"]]
            yield from self.list_members(heading, types, need_pub=False)

    def is_promised(self, impl: Json) -> bool:
        """Whether a user can name the trait and the types that it joins."""
        named = [impl["trait"], impl["for"].get("resolved_path")]
        arguments = (impl["trait"]["args"] or {}).get("angle_bracketed", {}).get("args", [])
        named += [each.get("type", {}).get("resolved_path") for each in arguments]
        items = filter(None, (self.index.get(str(path["id"])) for path in named if path))
        is_public = all(item["visibility"] == "public" and "doc(hidden)" not in str(item["attrs"]) for item in items)
        return is_public and self.show_path(impl["trait"]) not in UNSTABLE_TRAITS


if __name__ == "__main__":
    document = json.loads(Path(sys.argv[1]).read_text())
    print(*Crate(document).list_members("", [document["root"]]), sep="\n")
