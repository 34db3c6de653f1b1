"""Reading what a server says of itself."""

import json

from prometheus_client.parser import text_string_to_metric_families

from tests.support.server import OPERATOR_TOKEN

AS_OPERATOR = {"Authorization": f"Bearer {OPERATOR_TOKEN}"}


def samples(server):
    response = server.client().get("/metrics", headers=AS_OPERATOR)
    assert response.status_code == 200, response.text
    return [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]


def figure(server, name, **labels):
    return sum(one.value for one in samples(server) if one.name == name and labels.items() <= one.labels.items())


def log_lines(server, message=None):
    lines = map(json.loads, server.log.read_text().rpartition("\n")[0].splitlines())
    return [line for line in lines if message in (None, line["message"])]
