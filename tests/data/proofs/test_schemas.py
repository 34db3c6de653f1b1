import json

import pytest
from jsonschema import Draft202012Validator, ValidationError

from arena_server.audit.proof import sign_run
from arena_server.data.proofs import Keyring
from tests.audit.support import made_up_run
from tests.data.proofs.schemas import schemas
from tests.data.proofs.support import check_schema, check_schemas, statement_of


def test_the_published_schemas_are_those_of_the_models():
    for path, schema in schemas().items():
        Draft202012Validator.check_schema(schema)
        assert json.loads(path.read_text()) == schema, "Run: python -m tests.data.proofs.schemas"


def test_the_audit_schema_takes_a_proof_and_not_an_inconclusive_one(tmp_path):
    check_schemas("audit", envelope := sign_run(Keyring(tmp_path), made_up_run()))
    statement = statement_of(envelope)
    statement["predicate"]["verdict"] = "inconclusive"
    with pytest.raises(ValidationError):
        check_schema("audit", statement)
