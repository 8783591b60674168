"""Uses a server through OpenAI's Python client.

Usage: client.py MODEL, with $OPENAI_BASE_URL and $OPENAI_API_KEY.
"""

import json
import sys
import unittest
from typing import Any, Literal

import openai
import pydantic
from prometheus_client.parser import text_string_to_metric_families

MODEL = sys.argv.pop()
QUESTION: list[Any] = [{"role": "user", "content": "What is the capital of France?"}]
client = openai.OpenAI(max_retries=0)


class Capital(pydantic.BaseModel):
    city: Literal["Rome", "Paris"]
    large: bool | None


class Mayor(pydantic.BaseModel):
    city: Literal["Paris"]


class Client(unittest.TestCase):
    def test_models(self) -> None:
        self.assertEqual([model.id for model in client.models.list()], [client.models.retrieve(MODEL).id])

    def test_chat_streams_what_it_answers(self) -> None:
        asked: dict[str, Any] = {"model": MODEL, "messages": QUESTION, "temperature": 0, "max_tokens": 20, "logprobs": True, "top_logprobs": 2}
        whole: Any = client.chat.completions.create(**asked)
        with client.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
            streamed: Any = stream.get_final_completion()
        type(whole).model_validate(whole.to_dict())  # the client itself checks no types
        self.assertIn("Paris", whole.choices[0].message.content)
        self.assertEqual(streamed.choices[0].message.content, whole.choices[0].message.content)
        self.assertEqual(streamed.choices[0].logprobs.content, whole.choices[0].logprobs.content)
        self.assertEqual(streamed.usage.total_tokens, whole.usage.total_tokens)

    def test_schema(self) -> None:
        reply: Any = client.chat.completions.parse(model=MODEL, messages=QUESTION, temperature=0, response_format=Capital)
        self.assertEqual(reply.choices[0].message.parsed.city, "Paris")
        with self.assertRaises(openai.LengthFinishReasonError):
            client.chat.completions.parse(model=MODEL, messages=QUESTION, max_tokens=2, response_format=Capital)

    def test_tool_and_its_result(self) -> None:
        asked: dict[str, Any] = {"model": MODEL, "temperature": 0, "max_tokens": 60, "tools": [openai.pydantic_function_tool(Mayor, name="mayor")]}
        messages: list[Any] = [{"role": "user", "content": "Who is the mayor of Paris?"}]
        with client.chat.completions.stream(**asked, messages=messages, tool_choice="required") as stream:
            message: Any = stream.get_final_completion().choices[0].message
        call = message.tool_calls[0]
        self.assertEqual(call.function.parsed_arguments.city, "Paris")
        messages += [message, {"role": "tool", "tool_call_id": call.id, "content": json.dumps({"mayor": "Zorblax"})}]
        self.assertIn("Zorblax", client.chat.completions.create(**asked, messages=messages).choices[0].message.content or "")

    def test_echo(self) -> None:
        choice: Any = client.completions.create(model=MODEL, prompt="One, two, three", echo=True, logprobs=2, max_tokens=2, temperature=0).choices[0]
        self.assertEqual(choice.text, "One, two, three, four")
        self.assertEqual([choice.text[at:][: len(token)] for at, token in zip(choice.logprobs.text_offset, choice.logprobs.tokens)], choice.logprobs.tokens)
        self.assertIsNone(choice.logprobs.token_logprobs[0])

    def test_score(self) -> None:
        body = {"prompt": "The capital of France is", "completions": [" Rome", " Paris"], "choose": True}
        answer: Any = client.post("/score", body=body, cast_to=object)
        self.assertEqual(answer["choice"]["text"], " Paris")

    def test_errors(self) -> None:
        with self.assertRaises(openai.AuthenticationError):
            client.with_options(api_key="wrong").models.list()
        with self.assertRaises(openai.NotFoundError):
            client.chat.completions.create(model="other", messages=QUESTION)
        with self.assertRaises(openai.BadRequestError) as refused:
            client.chat.completions.create(model=MODEL, messages=QUESTION, presence_penalty=3)
        self.assertEqual(refused.exception.param, "presence_penalty")
        with self.assertRaises(openai.BadRequestError) as refused:
            client.completions.create(model=MODEL, prompt="word " * 5000, stream=True)
        self.assertEqual(refused.exception.code, "context_length_exceeded")

    def test_prometheus_reads_the_metrics(self) -> None:
        client.completions.create(model=MODEL, prompt="a", max_tokens=1)
        families = {family.name: family for family in text_string_to_metric_families(client.get(str(client.base_url.join("/metrics")), cast_to=str))}
        self.assertGreater(families["process_resident_memory_bytes"].samples[0].value, 1e8)
        self.assertEqual(families["sapwood_request_duration_seconds"].type, "histogram")
        self.assertGreater(families["sapwood_request_duration_seconds"].samples[-1].value, 0)


if __name__ == "__main__":
    print("openai", openai.__version__)
    unittest.main()
