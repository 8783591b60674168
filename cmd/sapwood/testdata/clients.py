"""Uses `sapwood serve` through OpenAI's Python client, LangChain and instructor.

Usage: clients.py, with $OPENAI_BASE_URL and $OPENAI_API_KEY. The model's name is m.
"""

import datetime
import decimal
import io
import json
import unittest
import wave
from pathlib import Path
from typing import Annotated, Any, Literal

import instructor
import jsonschema
import openai
import pydantic
from langchain_openai import ChatOpenAI

client = openai.OpenAI(max_retries=0)
SETTINGS: dict[str, Any] = {"model": "m", "temperature": 0, "max_tokens": 100}


class Drive(pydantic.BaseModel):
    kind: Literal["drive"] = "drive"
    metres: int


class Wait(pydantic.BaseModel):
    kind: Literal["wait"] = "wait"
    seconds: int


class Booking(pydantic.BaseModel):
    """Books the robot for a day."""

    day: datetime.date


class Goal(pydantic.BaseModel):
    """Sends the robot to a point."""

    point: tuple[int, int]


class Step(pydantic.BaseModel):
    """Has the robot drive or wait."""

    action: Annotated[Drive | Wait, pydantic.Field(discriminator="kind")]


class Parcel(pydantic.BaseModel):
    code: Annotated[str, pydantic.Field(pattern=r"^[A-Z]{2}\d$")]
    sizes: Annotated[set[Literal["small", "large"]], pydantic.Field(min_length=2)]
    price: decimal.Decimal
    due: datetime.datetime


CASES: list[tuple[str, pydantic.BaseModel]] = [
    ("Book the robot for 2026-03-14.", Booking(day=datetime.date(2026, 3, 14))),
    ("Send the robot to the point (3, 7).", Goal(point=(3, 7))),
    ("Have the robot wait for 20 seconds.", Step(action=Wait(seconds=20))),
]


def asking(text: str) -> list[Any]:
    return [{"role": "user", "content": text}]


class Schemas(unittest.TestCase):
    def check(self, extract: Any) -> None:
        for text, wanted in CASES:
            with self.subTest(text):
                self.assertEqual(extract(text, type(wanted)).model_dump(), wanted.model_dump())

    def test_openai(self) -> None:
        def parse(text: str, kind: Any) -> Any:
            return client.chat.completions.parse(**SETTINGS, messages=asking(text), response_format=kind).choices[0].message.parsed

        self.check(parse)
        self.assertEqual(parse("Parcel AB1, small and large, costs 2.50 and is due on 2026-03-14 at 09:00.", Parcel).sizes, {"small", "large"})

    def test_langchain(self) -> None:
        model = ChatOpenAI(**SETTINGS, max_retries=0)
        self.check(lambda text, kind: model.with_structured_output(kind).invoke(text))

    def test_langchain_by_tools(self) -> None:
        model = ChatOpenAI(**SETTINGS, max_retries=0)
        self.check(lambda text, kind: model.with_structured_output(kind, method="function_calling").invoke(text))

    def test_instructor(self) -> None:
        patched = instructor.from_openai(client)
        self.check(lambda text, kind: patched.chat.completions.create(**SETTINGS, messages=asking(text), response_model=kind, max_retries=0))
        booking = patched.chat.completions.create(**SETTINGS, messages=asking("Book it for 21 August 2027."), response_model=Booking)
        self.assertEqual(booking.day, datetime.date(2027, 8, 21))

    def test_saved_requests(self) -> None:
        for path in sorted(Path(__file__).with_name("requests").glob("*.json")):
            with self.subTest(path.name):
                request = json.loads(path.read_text())
                answer: Any = client.post("/chat/completions", body=request, cast_to=object)
                message = answer["choices"][0]["message"]
                print(path.name, message.get("content"), message.get("tool_calls"))
                if form := request.get("response_format"):
                    schema = form.get("json_schema", form)["schema"]
                    jsonschema.validate(json.loads(message["content"]), schema, format_checker=jsonschema.FormatChecker())
                elif path.name == "any-of-required.json":
                    self.assertEqual(json.loads(message["tool_calls"][0]["function"]["arguments"]), {"minutes": 5})
                else:
                    self.assertTrue(message["content"])


class Sound(unittest.TestCase):
    def test_it_hears_what_it_says(self) -> None:
        speech = client.audio.speech.create(model="tts-1", voice="alloy", input="Please take the blood samples to ward A.")
        self.assertEqual(speech.response.headers["content-type"], "audio/wav")
        with wave.open(io.BytesIO(speech.content)) as sound:
            self.assertEqual(sound.getframerate(), 24000)
        heard = client.audio.transcriptions.create(model="whisper-1", file=("speech.mp3", speech.content), prompt="ward A, ward B, pharmacy")
        self.assertIn("to ward a", heard.text.lower())

    def test_refusals_name_their_cause(self) -> None:
        with self.assertRaisesRegex(openai.BadRequestError, "M4A"):
            client.audio.transcriptions.create(model="whisper-1", file=b"\0\0\0\x20ftypM4A ")
        with self.assertRaisesRegex(openai.BadRequestError, "wav or pcm"):
            client.audio.speech.create(model="tts-1", voice="alloy", input="Hello", response_format="mp3")
        with self.assertRaises(openai.AuthenticationError):
            client.with_options(api_key="wrong").audio.speech.create(model="tts-1", voice="alloy", input="Hello")


if __name__ == "__main__":
    unittest.main()
