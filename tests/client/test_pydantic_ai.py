import asyncio
from datetime import date
from decimal import Decimal

from pydantic import BaseModel
from pydantic_ai import Agent, FunctionToolset
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from sayso_client.pydantic_ai import SaysoCapability


class Payment(BaseModel):
    amount: Decimal
    due: date


def test_an_edit_is_validated_into_the_types_of_a_toolset_given_to_one_run(inbox, background):
    paid = []

    def pay(payment: Payment) -> None:
        paid.append(payment)

    def answer(messages, info):
        call = ToolCallPart("pay", {"amount": "10.10", "due": "2027-01-01"})
        return ModelResponse([call if len(messages) == 1 else TextPart("Done.")])

    agent = Agent(FunctionModel(answer), capabilities=[SaysoCapability(inbox.gate())])
    running = background(lambda: asyncio.run(agent.run("Pay.", toolsets=[FunctionToolset([pay])])))
    assert inbox.pending()["arguments"] == {"payment": {"amount": "10.10", "due": "2027-01-01"}}
    inbox.edit({"payment": {"amount": Decimal("0.1000000000000000000001"), "due": "2027-02-01"}})
    running.result()
    assert paid == [Payment(amount=Decimal("0.1000000000000000000001"), due=date(2027, 2, 1))]
