"""Decides and embeds on a server, through OpenAI's and TypeSafe's Python clients.

Usage: decisions.py MODEL, with the base URL and the key of each client in the environment.
It checks shapes, and that the routes agree, and not how well the model decides.
"""

import sys
import unittest
from typing import Any

import openai
import typesafe_sdk as typesafe
from openai.types import CreateEmbeddingResponse, Decision

MODEL = sys.argv.pop()
ORDER = "Rush these samples to the lab. " * 40  # long enough for typesafe-sdk to compress
client = openai.OpenAI(max_retries=0)
system_one = typesafe.TypeSafeClient(timeout=120)

QUESTIONS: list[Any] = [
    {"type": "predicate", "name": "urgent", "instructions": "Is it urgent?"},
    {"type": "choice", "instructions": "Where to?", "choices": [{"value": "ward"}, {"value": "lab", "description": "Tests samples"}]},
    {"type": "score", "instructions": "How heavy is it?", "levels": [{"label": "light"}, {"label": "heavy"}]},
]


def decide(about: Any, questions: list[Any]) -> Any:
    decision = client.decisions.create(model=MODEL, input=about, questions=questions)
    return Decision.model_validate(decision.to_dict())  # the client itself checks no types


class Clients(unittest.TestCase):
    def test_both_routes_give_the_same_answers(self) -> None:
        urgent, place, weight = decide(ORDER, QUESTIONS).answers
        theirs = system_one.system_one(
            state=ORDER,
            questions={
                "urgent": typesafe.Noul(instructions="Is it urgent?"),
                "place": typesafe.Choice(instructions="Where to?", criteria={"lab": "Tests samples", "ward": None}),
                "weight": typesafe.Score(instructions="How heavy is it?", criteria=["light", "heavy"]),
            },
        )
        self.assertEqual((urgent.name, urgent.probability), ("urgent", theirs.nouls["urgent"].noul))
        self.assertEqual(place.choice, theirs.choices["place"].choice)
        self.assertEqual({p.value: p.probability for p in place.probabilities}, theirs.choices["place"].probabilities)
        self.assertEqual(weight.score, theirs.scores["weight"].score)
        self.assertAlmostEqual(weight.score, weight.probabilities[1].probability)

    def test_a_conversation_with_a_call_and_boolean_choices(self) -> None:
        items = [
            {"role": "user", "content": [{"type": "input_text", "text": "Is the door open?"}]},
            {"type": "function_call", "call_id": "1", "name": "door", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "1", "output": "open"},
        ]
        question = {"type": "choice", "instructions": "Is the door open?", "choices": [{"value": True}, {"value": False}]}
        self.assertIsInstance(decide(items, [question]).answers[0].choice, bool)

    def test_embeddings_are_the_same_in_both_encodings(self) -> None:
        texts = ["Stop the robot", "Halt, robot", "Bake a cake"]
        unpacked = [entry.embedding for entry in client.embeddings.create(model=MODEL, input=texts).data]
        floats = client.embeddings.create(model=MODEL, input=texts, encoding_format="float")
        stop, halt, cake = (entry.embedding for entry in CreateEmbeddingResponse.model_validate(floats.to_dict()).data)
        self.assertLess(max(abs(a - b) for a, b in zip(stop, unpacked[0], strict=True)), 1e-6)
        self.assertGreater(sum(a * (b - c) for a, b, c in zip(stop, halt, cake, strict=True)), 0.2)

    def test_models_and_errors(self) -> None:
        self.assertEqual([model.name for model in system_one.models.list().models], [MODEL])
        with self.assertRaises(openai.BadRequestError) as refused:
            decide(ORDER, [])
        self.assertEqual(refused.exception.param, "questions")
        with self.assertRaisesRegex(typesafe.TypeSafeBadRequestError, "context"):
            system_one.system_one(state="word " * 9000, questions={"a": typesafe.Noul(instructions="Is it long?")})


if __name__ == "__main__":
    print("openai", openai.__version__, "typesafe-sdk", typesafe.__version__)
    unittest.main()
