import { generateText, simulateReadableStream, stepCountIs, streamText, type ToolSet, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { type AdapterOptions, withSayso } from "sayso-client/ai";
import { z } from "zod";
import { type Framework, PROMPT, REFUND, type Script } from "../support/script.js";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

export function makeModel(script: Script) {
  const respond = (prompt: unknown) => {
    const { text, calls } = script.respond(prompt);
    return {
      text,
      calls: calls.map(({ id, name, json }) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: name,
        input: json,
      })),
      finishReason: { unified: calls.length ? ("tool-calls" as const) : ("stop" as const), raw: "" },
    };
  };
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const { text, calls, finishReason } = respond(prompt);
      return { content: [{ type: "text", text }, ...calls], finishReason, usage, warnings: [] };
    },
    async doStream({ prompt }) {
      const { text, calls, finishReason } = respond(prompt);
      return {
        stream: simulateReadableStream({
          chunks: [
            { type: "text-start", id: "0" },
            { type: "text-delta", id: "0", delta: text },
            { type: "text-end", id: "0" },
            ...calls,
            { type: "finish", finishReason, usage },
          ],
        }),
      };
    },
  });
}

function describe(script: Script, options: AdapterOptions, more: ToolSet = {}) {
  const tools = { refund: tool({ inputSchema: REFUND, execute: script.refund }), ...more };
  return { model: makeModel(script), prompt: PROMPT, stopWhen: stepCountIs(10), ...withSayso({ tools }, options) };
}

export const ai: Framework = {
  run: (script, options) => generateText(describe(script, options)),
  async runWithProviderTool(script, options) {
    const web_search = { type: "provider", id: "mock.web_search", args: {}, inputSchema: z.object({}) } as const;
    return generateText(describe(script, options, { web_search }));
  },
};

export const aiStreaming: Framework = {
  async run(script, options) {
    for await (const part of streamText({ ...describe(script, options), onError() {} }).fullStream) {
      if (part.type === "error") throw part.error;
    }
  },
};
