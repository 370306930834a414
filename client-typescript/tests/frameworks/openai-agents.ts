import { Agent, setTracingDisabled, type Tool, tool, webSearchTool } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { SaysoRunner } from "sayso-client/openai-agents";
import { type Framework, PROMPT, REFUND, type Script } from "../support/script.js";

setTracingDisabled(true);

export const makeRefund = (script: Script) =>
  tool({ name: "refund", description: "", parameters: REFUND, execute: script.refund });

export function makeAgent(script: Script, tools: Tool[] = [makeRefund(script)]) {
  const step = modelResponder(({ request }) => {
    const { text, calls } = script.respond(request.input);
    return [assistantMessage(text), ...calls.map(({ id, name, json }) => functionCall(name, json, { callId: id }))];
  });
  return new Agent({ name: "Shop", model: new ScriptedModel(Array(10).fill(step)), tools });
}

export const openAiAgents: Framework = {
  run: (script, options) => new SaysoRunner(options).run(makeAgent(script), PROMPT),
  runWithProviderTool: (script, options) =>
    new SaysoRunner(options).run(makeAgent(script, [makeRefund(script), webSearchTool()]), PROMPT),
};
