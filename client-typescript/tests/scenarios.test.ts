/** What every adapter must do, with the real framework, a scripted model and a real Sayso. */

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Gate, Stopped } from "sayso-client";
import { ai, aiStreaming } from "./frameworks/ai.js";
import { claudeAgentSdk } from "./frameworks/claude-agent-sdk.js";
import { langchain } from "./frameworks/langchain.js";
import { openAiAgents } from "./frameworks/openai-agents.js";
import { DEAD_URL, PATIENCE, Person, restartSayso } from "./support/sayso.js";
import { type Framework, PROMPT, Script } from "./support/script.js";

const FRAMEWORKS = { ai, aiStreaming, claudeAgentSdk, langchain, openAiAgents };

const refund = (amount: number | string, order = "1042") => ({ order, amount });

const SCENARIOS: Record<string, (framework: Framework, person: Person) => Promise<void>> = {
  async "an approved call runs once with the values shown, and a rejected one tells the model why"({ run }, person) {
    const script = new Script([refund(10)], [refund(20)], [refund(30, "missing")]);
    const running = run(script, person.options);
    const first = await person.next();
    assert.deepEqual(script.ran, []);
    await person.approve(first, "Only this once.");
    await person.reject("That one was paid out already.");
    await person.approve();
    await running;
    assert.deepEqual(script.ran[0], first.arguments);
    assert.deepEqual(script.amounts, [10, 30]);
    assert.deepEqual(first.context, { user_asked: PROMPT, model_said: "Step 1." });
    for (const told of [/Refunded 10/, /Only this once/, /paid out already/]) assert.match(script.lastHeard, told);
    assert.deepEqual(await person.endings(), ["succeeded", "rejected", "failed"]);
  },

  async "an edit is applied and told, unless the tool would refuse it or make something else of it"({ run }, person) {
    const script = new Script([refund(10)], [refund(20)], [refund(30)]);
    const running = run(script, person.options);
    await person.edit({ amount: 7.5 });
    await person.edit({ amount: -1 });
    await person.edit({ dryRun: true });
    await running;
    assert.deepEqual(script.amounts, [7.5]);
    assert.match(script.heard[1] ?? "", /A person edited/);
    assert.match(script.heard[2] ?? "", /cannot take the approved arguments: amount: /);
    assert.deepEqual(await person.endings(), ["succeeded", "failed", "failed"]);
  },

  async "an integer that would be rounded refuses the call, from the model or from an edit"({ run }, person) {
    const script = new Script([refund("#9007199254740993")], [refund(10)]);
    const running = run(script, person.options);
    await person.edit({ amount: "#9007199254740993" });
    await running;
    assert.deepEqual(script.ran, []);
    assert.equal(script.lastHeard.match(/`amount` is not a number that JavaScript keeps exactly/g)?.length, 2);
    assert.deepEqual(await person.endings(), ["cancelled"]);
  },

  async "a call that nobody decides in time does not run"({ run }, person) {
    const script = new Script([refund(10)]);
    await run(script, { ...person.options, timeoutSeconds: 1, sendConversation: false });
    const [request] = await person.requests();
    assert.deepEqual([script.ran, request?.status, request?.context], [[], "expired", {}]);
    assert(script.lastHeard.includes(request?.message ?? "?"));
  },

  async "nothing runs while Sayso is down"({ run }) {
    const script = new Script([refund(10)]);
    await run(script, { gate: new Gate({ url: DEAD_URL, retrySeconds: 0 }) });
    assert.deepEqual(script.ran, []);
    assert.match(script.lastHeard, /Sayso is not answering/);
  },

  async "nothing runs when the gate itself throws"({ run }, person) {
    const script = new Script([refund(10)]);
    const failures: unknown[] = [];
    const facts = () => Promise.reject(new Error("The ledger is locked."));
    await run(script, { ...person.options, facts }).catch((error) => failures.push(error));
    assert.deepEqual(script.ran, []);
    assert.match(script.lastHeard + failures, /ledger is locked/);
  },

  async "parallel calls wait together, are decided apart, and do not run again in a replay"({ run }, person) {
    const turn = [refund(10), refund(20), refund(30)];
    const script = new Script(turn);
    const running = run(script, person.options);
    for (const request of [await person.next(), await person.next(), await person.next()].reverse()) {
      await (request.arguments.amount === 20 ? person.reject("Not that one.", request) : person.approve(request));
    }
    await running;
    assert.deepEqual(script.amounts.sort(), [10, 30]);

    const replay = new Script(turn);
    await run(replay, person.options);
    assert.deepEqual(replay.ran, []);
    assert.equal(replay.lastHeard.match(/it already ran, and succeeded/g)?.length, 2);
    assert.match(replay.lastHeard, /Not that one/);
    assert.equal((await person.requests()).length, 3);
  },

  async "an instruction arrives once and stays, and a stop ends the loop"({ run }, person) {
    const script = new Script([refund(10)], [refund(20)], [refund(30)], [refund(40)]);
    const running = run(script, person.options).catch((error) => assert(error instanceof Stopped, error));
    const first = await person.next();
    await person.steer("Use store credit.");
    await person.approve(first);
    await person.approve();
    const third = await person.next();
    await person.stop();
    await running;
    assert.deepEqual(script.amounts, [10, 20]);
    assert.deepEqual(
      script.heard.map((input) => input.split("Use store credit.").length - 1),
      [0, 1, 1],
    );
    assert.deepEqual([third.instructions, third.context.user_asked], [[], PROMPT]);
  },

  async "a reviewer asks the agent, and the agent asks a person"({ run }, person) {
    const script = new Script([refund(10)], [{ text: "Is it broken?", choices: ["Yes", "No"] }], [refund(10)]);
    const running = run(script, { ...person.options, askPerson: true });
    await person.askAgent("Have you seen the lamp?");
    await person.answer("In two pieces.");
    const again = await person.next();
    await person.approve(again);
    await running;
    assert.match(script.heard[1] ?? "", /Have you seen the lamp/);
    assert.match(script.heard[2] ?? "", /In two pieces/);
    assert.deepEqual([again.exchanges[0]?.reply, script.amounts], ["Step 3.", [10]]);
  },
};

for (const [name, framework] of Object.entries(FRAMEWORKS)) {
  describe(name, { concurrency: 3 }, () => {
    for (const [fact, scenario] of Object.entries(SCENARIOS)) {
      it(fact, PATIENCE, () => scenario(framework, new Person()));
    }

    const { runWithProviderTool } = framework;
    if (!runWithProviderTool) return;
    it("a tool that cannot be gated is refused before the model is called, unless allowed", PATIENCE, async () => {
      const script = new Script();
      await assert.rejects(runWithProviderTool(script, {}), /Sayso cannot gate the tool web_search/);
      assert.equal(script.heard.length, 0);
      await runWithProviderTool(script, { allowUngated: true });
      assert.equal(script.heard.length, 1);
    });
  });
}

it("every adapter's waiting call outlasts a restart of the server", PATIENCE, async () => {
  const agents = Object.values(FRAMEWORKS).map(({ run }) => {
    const [person, script] = [new Person(), new Script([refund(10)])];
    return { person, script, running: run(script, { ...person.options, gate: new Gate({ retrySeconds: 0 }) }) };
  });
  const waiting = await Promise.all(agents.map(({ person }) => person.next()));
  await restartSayso();
  for (const [index, { person, script, running }] of agents.entries()) {
    await person.approve(waiting[index]);
    await running;
    assert.deepEqual([script.amounts, await person.endings()], [[10], ["succeeded"]]);
  }
});
