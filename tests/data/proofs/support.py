import base64
import json

from jsonschema import Draft202012Validator

from arena_server.server.routes.manual import FOLDER


def statement_of(envelope):
    return json.loads(base64.b64decode(envelope["payload"]))


def check_schema(name, value):
    Draft202012Validator(json.loads((FOLDER / "schemas" / f"{name}.v1.json").read_text())).validate(value)


def check_schemas(name, envelope):
    check_schema("envelope", envelope)
    check_schema(name, statement_of(envelope))
