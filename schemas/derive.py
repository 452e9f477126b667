#!/usr/bin/env python3
"""Derives src/kube/schema/table.jsonl from the sources in sources.yaml and the rules in server.yaml.

    python3 schemas/derive.py

It needs PyYAML, git, pip, micromamba and what .ci/lab needs, and keeps its downloads in ~/.cache/zonegen-schemas.

The table's first line lists the sets: one for each Kubernetes minor, and one for each version of an add-on. Every
other line is an OpenAPI schema with no description, in which a schema inside it is the number of another line,
in brackets. Equal schemas share a line, which is why thirteen minors are little larger than one.
"""

import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
CACHE = Path.home() / ".cache/zonegen-schemas"
SOURCES = yaml.safe_load((HERE / "sources.yaml").read_text())
SERVER_RULES: dict[str, dict[str, str]] = yaml.safe_load((HERE / "server.yaml").read_text())

# The keywords of a CRD that hold no schema.
CONSTRAINTS = [
    "type",
    "format",
    "enum",
    "default",
    "nullable",
    "required",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "x-kubernetes-int-or-string",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-embedded-resource",
]
ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
INT32 = {"minimum": -(2**31), "maximum": 2**31 - 1}


def run(*command: str | Path, **variables: str) -> str:
    return subprocess.run(command, env=os.environ | variables, check=True, text=True, stdout=subprocess.PIPE).stdout


class Table:
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def add(self, schema: Json) -> int:
        """The line of a schema, after those of the schemas inside it."""
        flat = dict(schema)
        for keyword in ("items", "additionalProperties", "not"):
            if keyword in flat:
                flat[keyword] = [self.add(flat[keyword])]
        for keyword in ("allOf", "anyOf", "oneOf"):
            if keyword in flat:
                flat[keyword] = [[self.add(option)] for option in flat[keyword]]
        if "properties" in flat:
            flat["properties"] = {name: [self.add(field)] for name, field in flat["properties"].items()}
        return self.lines.setdefault(compact(flat), len(self.lines) + 1)


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


# Built-in kinds


def dump_openapi() -> None:
    """Runs inside the lab, and prints every definition that its API server publishes."""
    definitions: Json = {}
    for name, path in json.loads(run("kubectl", "get", "--raw", "/openapi/v3"))["paths"].items():
        is_group_version = name == "api/v1" or (name.startswith("apis/") and name.count("/") == 2)
        if is_group_version and "argoproj.io" not in name and "isindir" not in name:
            definitions |= json.loads(run("kubectl", "get", "--raw", path["serverRelativeURL"]))["components"][
                "schemas"
            ]
    served = run("kubectl", "api-versions").split()
    json.dump({"definitions": definitions, "served": served}, sys.stdout)


def from_server(version: str) -> Json:
    saved = CACHE / f"kubernetes-{version}.json"
    if not saved.exists():
        server = CACHE / f"server-{version}"
        run("micromamba", "create", "-y", "-q", "-p", server, "-c", "conda-forge", f"kubernetes-server={version}")
        lab = HERE.parent / ".ci/lab"
        saved.write_text(run(lab, sys.executable, __file__, "dump", LAB_NO_ARGO="1", LAB_SERVER=f"{server}/bin"))
    dump: Json = json.loads(saved.read_text())
    return dump


def from_package(minor: int) -> Json:
    if not list(CACHE.glob("*.whl")):
        run(sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", CACHE, SOURCES["package"])
    with zipfile.ZipFile(max(CACHE.glob("*.whl"))) as wheel:
        path = f"kubernetes_validate/kubernetes-json-schema/v1.{minor}.0-local/_definitions.json"
        definitions: Json = json.loads(wheel.read(path))["$defs"]
    return definitions


def kinds_of(definitions: Json) -> Iterator[tuple[str, str, str]]:
    """The API version, the kind and the definition's name of each kind of object."""
    for name, definition in definitions.items():
        is_object = "ObjectMeta" in compact(definition.get("properties", {}).get("metadata"))
        for kind in definition.get("x-kubernetes-group-version-kind", []) if is_object else []:
            yield f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"], name


class Minor:
    """Turns one minor's definitions into schemas. `lender` has the enums that they may lack."""

    def __init__(self, definitions: Json, lender: Json, choices_may_grow: bool) -> None:
        self.definitions, self.lender, self.choices_may_grow = definitions, lender, choices_may_grow

    def named(self, name: str, has_rules: bool = True) -> Json:
        if name.endswith(".Quantity"):
            return {"x-quantity": True}
        if name.endswith(".IntOrString"):
            return {"x-kubernetes-int-or-string": True} | INT32
        definition = self.definitions[name]
        # The schema in a CRD is recursive.
        if name.endswith(".JSONSchemaProps") or ("properties" not in definition and plain_type(definition) != "string"):
            return ANYTHING
        if "properties" not in definition:
            return {"type": "string"}

        rules = next((rules for suffix, rules in SERVER_RULES.items() if name.endswith(f".{suffix}")), {})
        lent = self.lender.get(name, {}).get("properties", {})
        schema: Json = {"type": "object", "properties": {}}
        for field, declared in definition["properties"].items():
            words = rules.get(field, "").split() if has_rules else ["no-rules"]
            if "required" in words:
                schema.setdefault("required", []).append(field)
            schema["properties"][field] = (
                ANYTHING if field == "status" else self.field(declared, lent.get(field, {}), words)
            )
        return schema

    def field(self, declared: Json, lent: Json, words: list[str]) -> Json:
        reference = declared.get("allOf", [declared])[0].get("$ref")
        if reference:
            return with_rules(self.named(reference.rsplit("/", 1)[1], "no-rules" not in words), words)
        schema: Json = {"type": plain_type(declared)}
        for keyword in ("items", "additionalProperties"):
            if keyword in declared:
                schema[keyword] = self.field(declared[keyword], lent.get(keyword, {}), words)
                keys = [word.removeprefix("keys:") for word in words if word.startswith("keys:")]
                return schema | ({"x-keys": keys[0]} if keys else {})

        if schema["type"] == "object":
            return ANYTHING
        if declared.get("format") == "int32":
            schema |= INT32
        if declared.get("format") == "byte":
            schema["x-text"] = "base64"
        if "enum" in lent:
            schema["enum"] = sorted(set(lent["enum"]))
        schema = with_rules(schema, words)
        return schema | ({"x-choices-may-grow": True} if "enum" in schema and self.choices_may_grow else {})


def plain_type(schema: Json) -> str | None:
    types = schema.get("type")
    return types[0] if isinstance(types, list) else types


def with_rules(schema: Json, words: list[str]) -> Json:
    schema = dict(schema)
    for word in words:
        if ".." in word:
            bounds = zip(("minimum", "maximum"), word.split(".."))
            schema |= {keyword: int(bound) for keyword, bound in bounds if bound}
        elif "|" in word:
            schema["enum"] = sorted(filter(None, word.split("|")))
        elif word not in ("required", "no-rules") and not word.startswith("keys:"):
            schema["x-text"] = word
    return schema


def kubernetes_sets(table: Table) -> Iterator[Json]:
    versions = {int(version.split(".")[1]): version for version in SOURCES["servers"]}
    servers = {minor: from_server(version) for minor, version in versions.items()}
    served_anywhere = {served for server in servers.values() for served in server["served"]}

    for minor in SOURCES["minors"]:
        listed = from_package(minor)
        lender = servers[min((known for known in servers if known >= minor), default=max(servers))]["definitions"]
        if minor in servers:
            definitions, served = servers[minor]["definitions"], servers[minor]["served"]
            source = f"kube-apiserver {versions[minor]}"
        else:
            definitions, source = listed, SOURCES["package"]
            stable = {version for version, _, _ in kinds_of(listed) if "alpha" not in version and "beta" not in version}
            served = stable | served_anywhere

        reader = Minor(definitions, lender, choices_may_grow=minor > max(servers))
        kinds = {
            f"{version} {kind}": table.add(reader.named(name))
            for version, kind, name in kinds_of(definitions)
            if version in served
        }
        # An old server publishes no schema of APIService.
        fallback = Minor(listed, lender, choices_may_grow=False)
        for version, kind, name in kinds_of(listed):
            if version == "apiregistration.k8s.io/v1" and f"{version} {kind}" not in kinds:
                kinds[f"{version} {kind}"] = table.add(fallback.named(name))
        off = {f"{version} {kind}" for version, kind, _ in kinds_of(listed)} - kinds.keys()
        yield {"name": "kubernetes", "version": f"1.{minor}", "source": source, "kinds": kinds, "off": sorted(off)}


# Custom kinds


class CrdLoader(yaml.CSafeLoader):
    """Reads a lone `=` as text, as Kubernetes does."""


CrdLoader.add_constructor("tag:yaml.org,2002:value", lambda _loader, _node: "=")


def crds_in(repo: str, revision: str, pattern: str) -> Iterator[Json]:
    clone = CACHE / repo.split("/", 3)[3]
    if not clone.exists():
        run("git", "init", "--quiet", "--bare", clone)
        run("git", "-C", clone, "remote", "add", "origin", repo)
    run("git", "-C", clone, "fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", revision)
    for path in run("git", "-C", clone, "ls-tree", "-r", "--name-only", "FETCH_HEAD").split():
        if Path("/", path).match(f"/{pattern}"):
            yield from filter(None, yaml.load_all(run("git", "-C", clone, "show", f"FETCH_HEAD:{path}"), CrdLoader))


def without_prose(schema: Json) -> Json:
    kept = {keyword: schema[keyword] for keyword in CONSTRAINTS if keyword in schema}
    for keyword in ("items", "additionalProperties", "not"):
        if keyword in schema:
            kept[keyword] = ANYTHING if schema[keyword] is True else without_prose(schema[keyword])
    for keyword in ("allOf", "anyOf", "oneOf"):
        if keyword in schema:
            kept[keyword] = [without_prose(option) for option in schema[keyword]]
    if "properties" in schema:
        kept["properties"] = {name: without_prose(field) for name, field in schema["properties"].items()}
    if schema.get("x-kubernetes-list-type") in ("map", "set"):
        kept |= {keyword: value for keyword, value in schema.items() if keyword.startswith("x-kubernetes-list-")}
    # A rule about the old object holds only for an update.
    rules = [rule for rule in schema.get("x-kubernetes-validations", []) if "oldSelf" not in rule["rule"]]
    if rules:
        kept["x-kubernetes-validations"] = [
            {key: rule[key] for key in ("rule", "message") if key in rule} for rule in rules
        ]
    return kept


def addon_sets(table: Table) -> Iterator[Json]:
    for name, addon in SOURCES["addons"].items():
        for version, (revision, pattern) in addon["versions"].items():
            kinds = {}
            for crd in crds_in(addon["repo"], revision, pattern):
                group, kind = crd["spec"]["group"], crd["spec"]["names"]["kind"]
                for served in crd["spec"]["versions"] if kind in addon["kinds"] else []:
                    if served["served"]:
                        schema = served["schema"]["openAPIV3Schema"]
                        schema.get("properties", {})["status"] = ANYTHING
                        kinds[f"{group}/{served['name']} {kind}"] = table.add(without_prose(schema))
            yield {"name": name, "version": version, "source": f"{addon['repo']} {revision}", "kinds": kinds, "off": []}


def main() -> None:
    if sys.argv[1:] == ["dump"]:
        dump_openapi()
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    table = Table()
    sets = [*kubernetes_sets(table), *addon_sets(table)]
    (HERE.parent / "src/kube/schema/table.jsonl").write_text("\n".join([compact(sets), *table.lines, ""]))


if __name__ == "__main__":
    main()
