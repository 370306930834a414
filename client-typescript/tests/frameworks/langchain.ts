import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, createAgent, tool } from "langchain";
import { type AdapterOptions, saysoMiddleware } from "sayso-client/langchain";
import { type Framework, PROMPT, REFUND, type Script } from "../support/script.js";

export function makeModel(script: Script): BaseChatModel {
  class ScriptedModel extends BaseChatModel {
    _llmType() {
      return "scripted";
    }

    override bindTools = () => this;

    async _generate(messages: BaseMessage[]) {
      const { id, text, calls } = script.respond(messages.map((message) => message.content));
      const tool_calls = calls.map(({ id, name, json }) => ({ id, name, args: JSON.parse(json) }));
      return { generations: [{ text, message: new AIMessage({ id, content: text, tool_calls }) }] };
    }
  }
  return new ScriptedModel({});
}

export const makeRefund = (script: Script) => tool(script.refund, { name: "refund", schema: REFUND });
export const INPUT = { messages: [{ role: "user", content: PROMPT }] };

function run(script: Script, options: AdapterOptions, more: Record<string, unknown>[] = []) {
  const tools = [makeRefund(script), ...more];
  return createAgent({ model: makeModel(script), tools, middleware: [saysoMiddleware(options)] }).invoke(INPUT);
}

export const langchain: Framework = {
  run,
  runWithProviderTool: (script, options) => run(script, options, [{ type: "web_search" }]),
};
