"""Each hosted provider's own requests, replies and errors. The stand-in plays them, and no real endpoint is called."""

import json

import jsonschema
import pytest
from pydantic import TypeAdapter

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.providers import DIALECTS
from arena_server.agents.llm.providers.dialect import Question
from arena_server.agents.llm.reply import move_schema
from tests.support.models import MODEL_ID, Request, reply_of, says, sends


def answers(status, body, headers=None):
    return lambda exchange: exchange.send(status, body, headers)


def anthropic(status, kind, message, **more):
    error = {"type": kind, "message": message, **more}
    return "anthropic", answers(status, {"type": "error", "error": error, "request_id": "req_1"})


def gemini(code, status, message, *details):
    return "gemini", answers(code, {"error": {"code": code, "message": message, "status": status, "details": details}})


def gemini_quota(period):
    violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]
    quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "17.5s"}
    return gemini(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", quota, wait)


def router(status, code, message, headers=None, **metadata):
    return "openai", answers(status, {"error": {"code": code, "message": message, "metadata": metadata}}, headers)


def compatible(status, message, **more):
    return "openai", answers(status, {"error": {"message": message, **more}})


def choice(**fields):
    return "openai", sends({"choices": [{"index": 0, **fields}]})


INVALID = "invalid_request_error"
GEMINI_TOO_LONG = "The input token count (9) exceeds the maximum number of tokens allowed (8)."

# Each has the provider, its answer, and words of the reason and of the advice.
FAILURES = {
    **{
        f"{name} refuses": (name, says(None, "refused"), "refused to answer", "game's text")
        for name in DIALECTS
        if name != "ollama"
    },
    "openai declines": (
        *choice(finish_reason="stop", message={"content": None, "refusal": "No."}),
        "refused to answer",
        "game's text",
    ),
    "azure filters a reply": (*choice(finish_reason="content_filter"), "refused to answer", "game's text"),
    "azure filters a prompt": (
        *compatible(400, "The response was filtered", code="content_filter"),
        "content filter",
        "Relax",
    ),
    "azure's policy": (
        *compatible(400, "No", innererror={"code": "ResponsibleAIPolicyViolation"}),
        "content filter",
        "Relax",
    ),
    "gemini blocks a prompt": (
        "gemini",
        sends({"promptFeedback": {"blockReason": "OTHER"}}),
        "content filter",
        "Relax",
    ),
    "router moderates": (*router(403, 403, "No", reasons=["violence"], flagged_input="bet"), "content filter", "Relax"),
    "router's guardrail": (*router(403, 403, "Request blocked: a pattern matched"), "content filter", "Relax"),
    "router cuts": (*router(200, 400, "Stopped", error_type="max_tokens_exceeded"), "token limit", "max_tokens"),
    "router, too long": (*router(200, 400, "No", error_type="context_length_exceeded"), "too long", "context"),
    "anthropic, too long": (
        *anthropic(400, INVALID, "prompt is too long: 9 tokens > 8 maximum"),
        "too long",
        "context",
    ),
    "gemini, too long": (*gemini(400, "INVALID_ARGUMENT", GEMINI_TOO_LONG), "too long", "context"),
    "vllm, too long": (
        *compatible(400, "The decoder prompt (length 9) is longer than the maximum model length of 8."),
        "too long",
        "--max-model-len",
    ),
}
OUTAGES = {
    "anthropic, no credit": (
        *anthropic(400, INVALID, "Your credit balance is too low to access the Anthropic API."),
        "no credit",
        "Add credit",
    ),
    "anthropic, own limit": (
        *anthropic(400, INVALID, "You have reached your specified workspace API usage limits."),
        "no credit",
        "spending limit",
    ),
    "anthropic, tier's cap": (
        *anthropic(429, "rate_limit_error", "Paused", details={"error_code": "enforced_spend_limit_reached"}),
        "no credit",
        "spending limit",
    ),
    "anthropic, no model": (*anthropic(404, "not_found_error", f"model: {MODEL_ID}"), "not have the model", "`model`"),
    "gemini, daily quota": (*gemini_quota("Day"), "daily quota", "next day"),
    "gemini, region": (*gemini(400, "FAILED_PRECONDITION", "Not here"), "refused access", "region"),
    "router, no credit": (*router(402, 402, "No", limit_source="openrouter_credits"), "no credit", "Add credit"),
    "router, spent budget": (*router(403, 403, "Budget limit exceeded"), "no credit", "spending limit"),
    "router, bad key in a 200": (*router(200, 401, "No"), "refused access", "key_variable"),
    "a firewall": ("openai", answers(403, b"<h1>403</h1> Request blocked."), "refused access", "key_variable"),
}
# Each has the provider, its answer, words of the reason, and the pause that it asks for.
PASSING = {
    "gemini's wait": (*gemini_quota("Minute"), "rate limit", 17.5),
    "gemini breaks off": ("gemini", sends({"candidates": [{"finishReason": "OTHER"}]}), "mid-reply", None),
    "anthropic is overloaded": (*anthropic(529, "overloaded_error", "Overloaded"), "HTTP 529", None),
    "router holds credit": (
        *router(402, 402, "Wait", {"Retry-After": "3"}, limit_source="openrouter_in_flight_budget"),
        "held",
        3,
    ),
    "router, 429 in a 200": (*router(200, 429, "Slow down", error_type="rate_limit_exceeded"), "rate limit", None),
    "router, error in a choice": (
        *choice(finish_reason="error", error={"code": 502, "message": "Gone"}),
        "HTTP 502",
        None,
    ),
    "a gateway breaks off": (
        *choice(finish_reason="error", message={"content": '{"action": "bet"}'}),
        "mid-reply",
        None,
    ),
}


def cause(decision):
    return causes_by_seat([(0, decision.rationale)])[0]


@pytest.mark.parametrize("name", FAILURES | OUTAGES)
def test_a_lasting_fault_costs_one_request_and_gets_true_advice(player_of, stand_in, log, name):
    provider, stand_in.otherwise, reason, advice = (FAILURES | OUTAGES)[name]
    decision = player_of(provider).decide(temperature=0.2)
    assert (len(stand_in.requests), cause(decision)) == (1, "failure" if name in FAILURES else "outage")
    assert reason in decision.rationale
    assert advice in log.text
    assert not any(wrong in log.text for wrong in ("temperature", "stronger"))


@pytest.mark.parametrize(("provider", "fault", "reason", "pause"), PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_an_outage_that_is_waited_out(player_of, stand_in, provider, fault, reason, pause):
    player, stand_in.otherwise = player_of(provider), fault
    decision = player.decide(retries=1)
    assert (len(stand_in.requests), cause(decision)) == (2, "outage")
    assert reason in decision.rationale
    assert player.stop.pauses == [pause or pytest.approx(0.75, abs=0.25)]


def test_a_whole_answer_stands_though_the_reply_was_cut_after_it(player, stand_in):
    stand_in.script = [says('{"action": "bet"} I chose it bec', "cut")]
    decision = player.decide()
    assert (decision.action, decision.fallback) == ("bet", False)


def test_anthropics_request(player_of, stand_in):
    player = player_of("anthropic")
    player.decide()
    player.decide(extra={"max_tokens": 500, "output_config": {"effort": "low"}})
    plain, tuned = stand_in.requests
    assert plain.headers["anthropic-version"] == "2023-06-01"
    assert plain.body.keys() == {"model", "max_tokens", "system", "messages", "output_config"}
    assert (plain.body["model"], [message["role"] for message in plain.body["messages"]]) == (MODEL_ID, ["user"])
    assert tuned.body["max_tokens"] == 500
    assert tuned.body["output_config"] == {"effort": "low", "format": {"type": "json_schema", "schema": plain.form}}


def test_geminis_sdk_reads_our_request_and_the_stand_ins_replies(player_of, stand_in):
    from google.genai import types

    extra = {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}
    player_of("gemini").decide(model=f"models/{MODEL_ID}", temperature=0.5, extra=extra)
    (request,) = stand_in.requests
    assert request.path == f"/v1beta/models/{MODEL_ID}:generateContent"
    assert request.body.keys() == {"systemInstruction", "contents", "generationConfig"}
    config = types.GenerationConfig.model_validate(request.body["generationConfig"])
    assert (config.response_mime_type, config.response_json_schema["type"]) == ("application/json", "object")
    assert (config.temperature, config.thinking_config.thinking_level) == (0.5, types.ThinkingLevel.LOW)
    contents = map(types.Content.model_validate, [request.body["systemInstruction"], *request.body["contents"]])
    assert [content.role for content in contents] == [None, "user"]

    for ending in ("whole", "cut", "refused"):
        reply = types.GenerateContentResponse.model_validate(reply_of("gemini", "Hm", ending))
        assert (reply.text, reply.candidates[0].finish_reason in list(types.FinishReason)) == ("Hm", True)
    assert DIALECTS["gemini"].endings.keys() <= {reason.value for reason in types.FinishReason}


def test_openais_sdk_reads_our_request_and_the_stand_ins_replies(player_of, stand_in):
    chat = pytest.importorskip("openai.types.chat")

    player_of().decide(temperature=0.5)
    body = stand_in.requests[0].body
    read = TypeAdapter(chat.completion_create_params.CompletionCreateParamsNonStreaming).validate_python(body)
    assert read | {"messages": list(read["messages"])} == body
    assert body["response_format"]["json_schema"]["strict"] is True
    for ending in ("whole", "cut", "refused"):
        usage = chat.ChatCompletion.model_validate(reply_of("openai", "Hm", ending)).usage
        assert (usage.prompt_tokens_details.cached_tokens, usage.completion_tokens_details.reasoning_tokens) == (60, 20)


WORD = {"type": "string", "minLength": 1, "maxLength": 9}
INPUTS = {
    "bid": ({"type": "integer", "minimum": 1, "maximum": 77}, 5),
    "name": ({"type": "array", "items": WORD, "minItems": 2, "maxItems": 3}, ["a", "b"]),
    "offer": (
        {"type": "object", "properties": {"maximum": WORD, "firm": {"enum": [True]}}},
        {"maximum": "a", "firm": True},
    ),
    "place": ({"enum": [[0, 1], [], {"row": 2}, None, "centre"]}, {"row": 2}),
}
COMMON_KEYWORDS = {"type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"}


def schemas_in(schema):
    yield schema
    for part in [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *filter(None, [schema.get("items")]),
    ]:
        yield from schemas_in(part)


@pytest.mark.parametrize(
    ("provider", "bounds", "enum_types"),
    [
        ("anthropic", set(), {str, int, bool}),
        ("gemini", {"minimum", "maximum", "minItems", "maxItems"}, {str, int}),
    ],
)
def test_a_schema_has_only_keywords_that_its_provider_takes_and_admits_each_input(provider, bounds, enum_types):
    whole = move_schema([*INPUTS, "pass"], {action: schema for action, (schema, _) in INPUTS.items()}, may_speak=True)
    dialect = DIALECTS[provider](Model("mock", provider, MODEL_ID, "http://models.invalid"))
    schema = Request(dialect.route, {}, dialect.asking(Question("", "", whole), "schema")).form

    parts = list(schemas_in(schema))
    assert {keyword for part in parts for keyword in part} == COMMON_KEYWORDS | bounds
    assert {type(value) for part in parts for value in part.get("enum", ())} == enum_types
    assert all(("type" in part) != ("anyOf" in part) for part in parts)
    assert all(bound in json.dumps(schema) for bound in ("77", "centre"))
    judge = jsonschema.Draft202012Validator(schema)
    move = {"rationale": "", "action": "bid", "confidence": 1, "say": ""}
    assert all(
        judge.is_valid(move | {"input": given}) for given in [None, [0, 1], [], *(one for _, one in INPUTS.values())]
    )
    assert not judge.is_valid(move | {"input": {"other": 1}})
