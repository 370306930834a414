/** Sayso for the Vercel AI SDK. */

import { randomUUID } from "node:crypto";
import { types } from "node:util";
import {
  asSchema,
  gateway,
  jsonSchema,
  type LanguageModel,
  type ModelMessage,
  type PrepareStepFunction,
  type Tool,
  type ToolSet,
} from "ai";
import {
  Adapter,
  type AdapterOptions,
  ASK_PERSON,
  addNote,
  listProviderSettings,
  override,
  type ToolCall,
} from "./adapters/adapter.js";
import { joinText } from "./adapters/conversation.js";
import { Steering } from "./adapters/steering.js";
import { isSchema, type Validator, validateWith } from "./binding.js";
import { describeError } from "./errors.js";
import { isInterruption } from "./gate.js";

export type { AdapterOptions };

type Model = Extract<LanguageModel, { specificationVersion: "v3" }>;
type ModelCall = Parameters<Model["doGenerate"]>[0];
type Execution = Parameters<NonNullable<Tool["execute"]>>[1];
type ModelOutput = Awaited<ReturnType<NonNullable<Tool["toModelOutput"]>>>;

interface Settings<Tools extends ToolSet = ToolSet> {
  tools: Tools;
  prepareStep?: PrepareStepFunction<NoInfer<Tools>>;
}

/** One `generateText` or `streamText`, of which an agent may have several under way. */
interface Loop {
  steering: Steering;
  said: string;
}

/**
 * Returns `tools` behind Sayso, and a `prepareStep` that adds people's instructions or throws `Stopped`.
 * Spread both into the settings of `generateText`, `streamText` or a `ToolLoopAgent`.
 */
export function withSayso<Tools extends ToolSet>(
  settings: Settings<Tools>,
  options: AdapterOptions = {},
): Required<Settings<Tools>> {
  return new AiAdapter(options).protect(settings as unknown as Settings) as unknown as Required<Settings<Tools>>;
}

class AiAdapter extends Adapter {
  /** By each step's last message, which is all that a step and its tools have in common. */
  readonly #loops = new WeakMap<ModelMessage, Loop>();

  protect(settings: Settings): Settings {
    const given = Object.entries(settings.tools);
    this.refuseUngated(given.filter(([, tool]) => !runsHere(tool)).map(([name]) => `the tool ${name}`));
    const tools: ToolSet = Object.fromEntries(given.map(([name, tool]) => [name, this.#gateTool(name, tool)]));
    if (this.offersAskPerson) tools[ASK_PERSON.name] ??= this.#makeAskPerson();
    return { tools, prepareStep: this.#wrapSteps(settings.prepareStep) };
  }

  #wrapSteps(prepareStep: PrepareStepFunction | undefined): PrepareStepFunction {
    return async (step) => {
      const loop = (step.stepNumber > 0 && this.#findLoop(step.messages)) || this.#startLoop();
      await loop.steering.check();
      const prepared = await prepareStep?.(step);
      for (const last of [step.messages.at(-1), prepared?.messages?.at(-1)]) if (last) this.#loops.set(last, loop);
      return { ...prepared, model: this.#watchModel(resolveModel(prepared?.model ?? step.model), loop) };
    };
  }

  #watchModel(model: Model, loop: Loop): Model {
    const prepare = (call: ModelCall): ModelCall => {
      this.refuseUngated(listProviderSettings(call.providerOptions));
      loop.said = "";
      const prompt = loop.steering.insert(
        call.prompt,
        (text) => ({ role: "user" as const, content: [{ type: "text" as const, text }] }),
        (message) => message.role === "tool",
      );
      return { ...call, prompt };
    };
    return override(model, {
      async doGenerate(call) {
        const result = await model.doGenerate(prepare(call));
        loop.said = joinText(result.content);
        await loop.steering.acknowledge();
        return result;
      },
      async doStream(call) {
        const result = await model.doStream(prepare(call));
        await loop.steering.acknowledge();
        const listening = new TransformStream({
          transform(part, controller) {
            if (part.type === "text-delta") loop.said += part.delta;
            controller.enqueue(part);
          },
        });
        return { ...result, stream: result.stream.pipeThrough(listening) };
      },
    });
  }

  #gateTool(name: string, tool: Tool): Tool {
    if (!runsHere(tool)) return tool;
    const approved = new WeakMap<object, { values: unknown; note: string }>();
    const execute = (input: object, execution: Execution, emit?: (part: unknown) => Promise<void>) =>
      this.run(this.#describeCall(name, input, execution), findValidator(tool), async (values, note) => {
        approved.set(input, { values, note });
        try {
          return await drain(tool.execute?.(values, execution), emit);
        } catch (error) {
          throw note && !isInterruption(error)
            ? new Error(addNote(note, describeError(error)), { cause: error })
            : error;
        }
      });
    return {
      ...tool,
      execute: types.isGeneratorFunction(tool.execute)
        ? (input: object, execution: Execution) => stream((emit) => execute(input, execution, emit))
        : (input: object, execution: Execution) => execute(input, execution),
      // The note goes to the model alone, so that the application's result keeps its type.
      async toModelOutput(result) {
        const { values = result.input, note = "" } = approved.get(result.input) ?? {};
        const output = await tool.toModelOutput?.({ ...result, input: values });
        return annotate(output ?? toDefaultOutput(result.output), note);
      },
    } as Tool;
  }

  #makeAskPerson(): Tool {
    return {
      description: ASK_PERSON.description,
      inputSchema: jsonSchema(ASK_PERSON.schema),
      execute: (input, execution) => this.ask(this.#describeCall(ASK_PERSON.name, input, execution)),
    };
  }

  #describeCall(tool: string, values: unknown, { toolCallId, messages, abortSignal }: Execution): ToolCall {
    // A call that the SDK's own approval held runs before the first step.
    const loop = this.#findLoop(messages) ?? this.#startLoop();
    const asked = joinText(messages.findLast((message) => message.role === "user")?.content);
    // Some models number their calls from one in every turn, so the id alone does not name a call.
    const identity = [messages.length, asked, toolCallId];
    const conversation = { asked, said: loop.said };
    return { tool, values, identity, run: loop.steering.run, conversation, signal: abortSignal };
  }

  #findLoop(messages: ModelMessage[]): Loop | undefined {
    return messages.map((message) => this.#loops.get(message)).findLast(Boolean);
  }

  #startLoop(): Loop {
    return { steering: new Steering(this, this.chooseRun(randomUUID())), said: "" };
  }
}

function runsHere(tool: Tool): boolean {
  return Boolean(tool.execute) && !("isProviderExecuted" in tool && tool.isProviderExecuted);
}

function resolveModel(model: LanguageModel): Model {
  return (
    typeof model === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) : model
  ) as Model;
}

function findValidator(tool: Tool): Validator | undefined {
  if (isSchema(tool.inputSchema)) return validateWith(tool.inputSchema);
  const { validate } = asSchema(tool.inputSchema);
  if (!validate) return undefined;
  return async (args) => {
    const result = await validate(args);
    if (!result.success) throw result.error;
    return result.value;
  };
}

/** A tool may yield preliminary results. Its last is the result. */
async function drain(output: unknown, emit?: (part: unknown) => Promise<void>): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>) await emit?.(last);
  return last;
}

function stream(produce: (emit: (part: unknown) => Promise<void>) => Promise<unknown>): AsyncIterable<unknown> {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  produce((part) => writer.write(part))
    .then(() => writer.close())
    .catch((error) => writer.abort(error));
  return readable;
}

function toDefaultOutput(output: unknown): ModelOutput {
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") };
}

function annotate(output: ModelOutput, note: string): ModelOutput {
  if (!note) return output;
  if (output.type === "content") return { ...output, value: [{ type: "text", text: note }, ...output.value] };
  if (output.type === "execution-denied") return { ...output, reason: addNote(note, output.reason ?? "") };
  const text = output.type === "text" || output.type === "error-text" ? output.value : JSON.stringify(output.value);
  return { type: output.type.startsWith("error") ? "error-text" : "text", value: addNote(note, text) };
}
