"""The same small agent in each real framework: a scripted model that pays, and then says it is done."""

import asyncio
import json
from dataclasses import dataclass, field

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai import messages as parts
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from sayso_client.langchain import SaysoMiddleware
from sayso_client.openai_agents import SaysoGuard
from sayso_client.pydantic_ai import SaysoCapability

RUN = "thread-7"


@dataclass
class View:
    """What the model was shown at one call."""

    results: dict = field(default_factory=dict)
    errors: set = field(default_factory=set)
    said: list = field(default_factory=list)

    def add_result(self, call_id, text, is_error):
        self.results[call_id] = str(text)
        self.errors |= {call_id} if is_error else set()


class Framework:
    def __init__(self, gate, *turns, **options):
        """A turn lists amounts, or whole arguments, to pay side by side in calls named `call-0`, `call-1`…"""
        self.gate, self.turns, self.options = gate, turns, options
        self.paid, self.views = [], []

        def pay(amount: int) -> str:
            """Pays a supplier."""
            if amount < 0:
                raise ValueError("the amount is negative")
            self.paid.append(amount)
            return f"paid {amount}"

        self.pay = pay

    def announce(self, turn):
        """The model speaks before its first calls only."""
        return "" if turn else "I will pay the invoice."

    def plan(self, turn):
        amounts = self.turns[turn] if turn < len(self.turns) else []
        calls = [amount if isinstance(amount, dict) else {"amount": amount} for amount in amounts]
        return [(f"call-{place}", arguments) for place, arguments in enumerate(calls)]


class ScriptedChat(BaseChatModel):
    """A LangChain model that makes one of `calls` in each turn, and keeps the text that it last read."""

    calls: list = []
    heard: str = ""
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **settings):
        return self.bind(tools=[tool if isinstance(tool, dict) else {"name": tool.name} for tool in tools])

    def choose(self, messages):
        return self.calls

    def answer(self, messages):
        turn = sum(isinstance(message, AIMessage) for message in messages)
        due = self.choose(messages)[turn : turn + 1]
        calls = [{"name": name, "args": args, "id": f"call-{turn}"} for name, args in due]
        return AIMessage("Done.", tool_calls=calls)

    def _generate(self, messages, *more, **settings):
        self.heard = "\n".join(message.text for message in messages)
        return ChatResult(generations=[ChatGeneration(message=self.answer(messages))])


class LangChain(Framework):
    config = {"configurable": {"thread_id": RUN}}

    def build(self, **settings):
        owner = self

        class Model(ScriptedChat):
            def answer(self, messages):
                return owner.answer(messages)

        middleware = [SaysoMiddleware(self.gate, **self.options)]
        settings.setdefault("checkpointer", InMemorySaver())
        return create_agent(Model(), [self.pay], middleware=middleware, **settings)

    def answer(self, messages):
        self.views.append(view := View())
        for message in messages:
            if isinstance(message, ToolMessage):
                view.add_result(message.tool_call_id, message.content, message.status == "error")
            elif isinstance(message, HumanMessage):
                view.said.append(message.content)
        plan = self.plan(turn := sum(isinstance(message, AIMessage) for message in messages))
        calls = [{"name": "pay", "id": name, "args": args} for name, args in plan]
        return AIMessage(self.announce(turn) if calls else "Done.", tool_calls=calls)

    def invoke(self, agent, given, config):
        return agent.invoke(given, config)

    def run(self):
        return self.invoke(self.build(), {"messages": "Pay."}, self.config)

    async def stream(self):
        async for _ in self.build(checkpointer=None).astream({"messages": "Pay."}):
            pass

    def save(self):
        agent = self.build(interrupt_before=["tools"])
        self.invoke(agent, {"messages": "Pay."}, self.config)
        checkpoint = agent.get_state(self.config).config

        def resume():
            self.invoke(self.build(checkpointer=agent.checkpointer), None, checkpoint)

        return resume


class AsyncLangChain(LangChain):
    def invoke(self, agent, given, config):
        return asyncio.run(agent.ainvoke(given, config))


class OpenAIAgents(Framework):
    def plan(self, turn):
        # This SDK refuses an id that it has seen before.
        return [(name + "+" * turn, args) for name, args in super().plan(turn)]

    def build(self, first_turn=0, **settings):
        turns = range(first_turn, len(self.turns))
        steps = [
            [assistant_message(words) for words in [self.announce(turn)] if words]
            + [function_call("pay", args, call_id=name) for name, args in self.plan(turn)]
            for turn in turns
        ]
        model = ScriptedModel([*steps, [assistant_message("Done.")]])
        agent = agents.Agent("payer", model=model, tools=[agents.function_tool(self.pay, **settings)])
        return SaysoGuard(self.gate, **self.options).protect(agent)

    def invoke(self, agent, given):
        config = SaysoGuard(self.gate).run_config(RUN, agents.RunConfig(tracing_disabled=True))
        try:
            return asyncio.run(agents.Runner.run(agent, given, run_config=config))
        finally:
            self.views += [self.read(call.input) for call in agent.model.calls]

    def read(self, items):
        view = View()
        for item in items:
            if item.get("type") == "function_call_output":
                view.add_result(item["call_id"], item["output"], "error" in item["output"][:10].lower())
            elif item.get("role") == "user":
                view.said.append(item["content"])
        return view

    def run(self):
        return self.invoke(self.build(), "Pay.")

    async def stream(self):
        result = agents.Runner.run_streamed(self.build(), "Pay.")
        try:
            async for _ in result.stream_events():
                pass
        finally:
            result.cancel()

    def save(self):
        paused = self.invoke(self.build(needs_approval=True), "Pay.")
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        saved = state.to_string()

        def resume():
            agent = self.build(first_turn=1, needs_approval=True)
            self.invoke(agent, asyncio.run(agents.RunState.from_string(agent, saved)))

        return resume


class PydanticAI(Framework):
    def build(self, **settings):
        return pydantic_ai.Agent(
            FunctionModel(self.answer),
            tools=[pydantic_ai.Tool(self.pay, **settings)],
            output_type=[str, pydantic_ai.DeferredToolRequests],
            capabilities=[SaysoCapability(self.gate, **self.options)],
        )

    def answer(self, messages, info):
        self.views.append(view := View())
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, parts.ToolReturnPart):
                view.add_result(part.tool_call_id, part.content, part.outcome != "success")
            elif isinstance(part, parts.UserPromptPart):
                view.said.append(str(part.content))
        plan = self.plan(turn := sum(isinstance(message, parts.ModelResponse) for message in messages))
        calls = [parts.ToolCallPart("pay", args, name) for name, args in plan]
        words = self.announce(turn) if calls else "Done."
        return parts.ModelResponse([parts.TextPart(words), *calls] if words else calls)

    def run(self):
        return asyncio.run(self.build().run("Pay.", conversation_id=RUN))

    async def stream(self):
        async def answer(messages, info):
            name, arguments = self.plan(0)[0]
            yield {0: DeltaToolCall("pay", json.dumps(arguments), tool_call_id=name)}

        model = FunctionModel(stream_function=answer)
        async with self.build().run_stream_events("Pay.", model=model) as events:
            async for _ in events:
                pass

    def save(self):
        saved = asyncio.run(
            self.build(requires_approval=True).run("Pay.", conversation_id=RUN)
        ).all_messages_json()

        def resume():
            history = parts.ModelMessagesTypeAdapter.validate_json(saved)
            answers = pydantic_ai.DeferredToolResults(approvals={"call-0": True})
            agent = self.build(requires_approval=True)
            asyncio.run(agent.run(message_history=history, deferred_tool_results=answers))

        return resume
