import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { inspect } from "node:util";
import { AlreadyRan, count, Denied, Gate, Rejected, SentBack, StillPending, Stopped, Unavailable } from "sayso-client";
import { FakeGate } from "sayso-client/testing";
import { z } from "zod";
import { serving } from "./support/loopback.js";
import { PATIENCE, Person } from "./support/sayso.js";

const ORDER = { order: "1042", amount: 10 };
const echo = (args: typeof ORDER) => args;

describe("Gate", { concurrency: 3, ...PATIENCE }, () => {
  it("runs what was shown, whatever the caller changes meanwhile, and reports an error's start", async () => {
    const person = new Person();
    const gate = new Gate(person.options);
    const args = { ...ORDER, due: new Date(0), lines: [1, 2] };
    const running = gate.guard("refund", echo)(args);
    const request = await person.next();
    args.amount = 1000;
    args.lines.push(3);
    await person.approve(request);
    assert.deepEqual(await running, { ...ORDER, due: new Date(0), lines: [1, 2] });

    const failing = gate.guard("Bash", () => Promise.reject(new Error(`\0${"😀".repeat(600)}x`)));
    await assert.rejects(failing({ command: "ls" }), /😀x/);
    assert.match((await person.requests())[1]?.outcome?.summary ?? "", /^Error: {2}(😀){246}$/u);
  });

  it("runs a function that takes no arguments", async () => {
    const person = new Person();
    const gate = new Gate(person.options);
    const restart = gate.guard("restart", () => "restarted");
    assert.equal((await Promise.all([restart(), person.approve()]))[0], "restarted");
    // @ts-expect-error: this one needs its arguments.
    gate.guard("refund", echo) satisfies () => unknown;
  });

  it("takes an edited date through a schema", async () => {
    const person = new Person();
    const schema = z.object({ before: z.coerce.date() });
    const purge = new Gate(person.options).guard("purge", (args: { before: Date }) => args.before, { schema });
    const [before] = await Promise.all([purge({ before: new Date(0) }), person.edit({ before: new Date(5) })]);
    assert.deepEqual(before, new Date(5));
  });

  it("names the value or the setting that is wrong", async () => {
    const fake = new FakeGate();
    await assert.rejects(fake.authorize("refund", { amount: Number.NaN }), /`amount` is NaN/);
    await assert.rejects(fake.authorize("purge", { before: [new Date("soon")] }), /`before\[0\]` is an invalid date/);
    assert.deepEqual(fake.requests, []);
    const gate = new Gate({ url: `${process.env.SAYSO_URL}/api/v1/` });
    await assert.rejects(gate.authorize("refund"), /Leave \/api\/v1 off/);
  });

  it("keeps an edit's number exact, or refuses it", async () => {
    const person = new Person();
    const refund = new Gate(person.options).guard("refund", echo);
    for (const amount of ["#0.10", "#9007199254740991"]) {
      const [result] = await Promise.all([refund(ORDER), person.edit({ amount })]);
      assert.equal(result.amount, Number(amount.slice(1)));
    }
    for (const amount of ["#0.10000000000000000001", "#9007199254740992"]) {
      await Promise.all([assert.rejects(refund(ORDER), /keeps exactly/), person.edit({ amount })]);
    }
  });

  it("gives the tool a secret that Sayso hides from the reviewer", async () => {
    const person = new Person();
    const args = { ...ORDER, password: "correct horse battery" };
    const running = new Gate(person.options).guard("refund", echo)(args);
    await person.approve();
    assert.deepEqual(await running, args);
  });

  it("lets a count drift to its ceiling, and asks again beyond it", async () => {
    const person = new Person();
    const measured = [100, 110, 100, 111, 111, 111];
    const gate = new Gate({ ...person.options, facts: () => ({ rows: count(measured.shift() ?? 0) }) });
    await Promise.all([gate.authorize("purge"), person.approve()]);
    const running = gate.authorize("purge", { table: "a" });
    await person.edit({ table: "b" });
    await person.approve();
    const request = await running;
    assert.deepEqual([request.arguments, request.edited], [{ table: "b" }, true]);
    assert.deepEqual(await person.endings(), ["redeemed", "cancelled", "redeemed"]);
  });

  it("withdraws what an abort leaves, unless a key can resume it", async () => {
    const person = new Person();
    const gate = new Gate(person.options);
    for (const start of [gate.authorize.bind(gate, "refund", ORDER), gate.ask.bind(gate, "Which?", [])]) {
      const controller = new AbortController();
      const running = start({ signal: controller.signal });
      await person.next();
      controller.abort(new Error("Enough."));
      await assert.rejects(running, /Enough/);
    }
    assert.equal((await person.questions())[0]?.status, "cancelled");

    const key = person.run;
    await assert.rejects(gate.authorize("refund", ORDER, { key, waitSeconds: 0 }), StillPending);
    await person.approve();
    await gate.report(await gate.authorize("refund", ORDER, { key }), { succeeded: false });
    await assert.rejects(gate.authorize("refund", ORDER, { key }), AlreadyRan);
    await Promise.all([gate.authorize("refund", ORDER, { key, retryFailed: true }), person.approve()]);
    assert.deepEqual(await person.endings(), ["cancelled", "failed", "redeemed"]);
  });

  it("withdraws a request whose id had not arrived at the abort", async () => {
    const person = new Person();
    const controller = new AbortController();
    const aborting: typeof fetch = async (url, init) => {
      const response = await fetch(url, init);
      controller.abort();
      init?.signal?.throwIfAborted();
      return response;
    };
    const gate = new Gate({ run: person.run, fetch: aborting, signal: controller.signal });
    await assert.rejects(gate.authorize("refund", ORDER), { name: "AbortError" });
    assert.deepEqual(await person.endings(), ["cancelled"]);
  });

  it("runs once although each first answer is lost and every long poll is cut", async () => {
    const person = new Person();
    const lost = new Set<string>();
    const lossy: typeof fetch = async (url, init) => {
      if (/wait=[1-9]/.test(String(url))) return new Response("Gateway timeout", { status: 504 });
      const response = await fetch(url, init);
      if (lost.has(String(url))) return response;
      lost.add(String(url));
      throw new TypeError("fetch failed");
    };
    const refund = new Gate({ ...person.options, fetch: lossy }).guard("refund", echo);
    assert.deepEqual((await Promise.all([refund(ORDER), person.approve()]))[0], ORDER);
    assert.deepEqual(await person.endings(), ["succeeded"]);
  });

  it("asks, replies, hears instructions and is stopped, under any name for the run", async () => {
    const person = new Person();
    const gate = new Gate(person.options);
    assert.equal((await Promise.all([gate.ask("From where?", ["Leeds"]), person.answer("Hull")]))[0], "Hull");

    const ask = (reason?: string) => gate.authorize("refund", ORDER, { key: person.run, reason });
    await Promise.all([assert.rejects(ask(), SentBack), person.askAgent("Why?")]);
    await Promise.all([assert.rejects(ask("It broke."), Rejected), person.reject("No.")]);

    await person.steer("Slow down.");
    const [instruction] = await gate.check();
    assert.equal(instruction?.text, "Slow down.");
    await gate.acknowledge(instruction);
    assert.deepEqual(await gate.check(), []);
    await person.stop();
    await assert.rejects(gate.check(), Stopped);
    await assert.rejects(gate.ask("Still there?"), Stopped);
    for (const run of ["..", "a/b?c", "é".repeat(300)]) assert.deepEqual(await gate.check(run), []);
  });

  it("takes nothing but Sayso's yes to this very call, and sends its key nowhere else", async () => {
    const yes = await new Gate().authorize("Bash", { command: "ls" });
    const answers: [number, string][] = [
      [200, "<html>Sign in</html>"],
      [200, '{"proceed": true}'],
      [200, JSON.stringify({ ...yes, proceed: "true" })],
      [200, JSON.stringify({ ...yes, status: "pending" })],
      [200, JSON.stringify({ ...yes, tool: "Read" })],
      [200, JSON.stringify({ ...yes, arguments: { command: "pwd" } })],
      [500, JSON.stringify(yes)],
      [307, JSON.stringify(yes)],
    ];
    for (const [status, body] of answers) {
      const paths: unknown[] = [];
      await serving(
        (request, _, response) => paths.push(request.url) && response.writeHead(status, { Location: "/x" }).end(body),
        (url) => assert.rejects(new Gate({ url, retrySeconds: 0 }).authorize("Bash", { command: "ls" }), Unavailable),
      );
      assert.deepEqual(paths, ["/api/v1/requests"]);
    }
  });

  it("names a wrong setting without showing the key", async () => {
    const gate = new Gate({ apiKey: "secret\nkey" });
    await assert.rejects(gate.authorize("refund"), (error) => !inspect([error, gate]).includes("secret"));
    await assert.rejects(new Gate({ apiKey: "unknown" }).authorize("refund"), { code: "unauthenticated" });
    await assert.rejects(new Gate({ url: "localhost:8000" }).authorize("refund"), /SAYSO_URL must look like/);
    assert.throws(() => new Gate({ rsik: "high" } as object), /Unknown option: rsik/);
  });
});

describe("FakeGate", () => {
  it("decides as told, for a gate that already guards a function", async () => {
    const [gate, fake] = [new Gate(), new FakeGate()];
    const refund = gate.guard("shop.refund", echo);
    await fake.replacing(gate, async () => {
      await assert.rejects(refund(ORDER), Denied);
      fake.approve("shop.*");
      assert.deepEqual(await refund(ORDER, { key: "once", facts: { rows: count(3) } }), ORDER);
      await assert.rejects(refund(ORDER, { key: "once" }), AlreadyRan);
      fake.reject("*", "No.");
      await assert.rejects(refund(ORDER), Rejected);
      fake.answer("Hull", "From where?");
      assert.equal(await gate.ask("From where?"), "Hull");
      fake.steer("Slow down.");
      assert.equal((await gate.using({ run: "one" }, () => gate.check()))[0]?.text, "Slow down.");
      fake.stop();
      await assert.rejects(refund(ORDER), Stopped);
    });
    const endings = fake.requests.map(({ outcome, status }) => outcome?.status ?? status);
    assert.deepEqual(endings, ["denied", "succeeded", "rejected", "denied"]);
  });

  it("meets the real rule that an edit needs a schema to change names or types", async () => {
    const gate = new FakeGate();
    const schema = z.object({ order: z.string(), amount: z.number(), note: z.string().optional() });
    for (const edit of [
      { ...ORDER, amount: "10" },
      { ...ORDER, amount: null },
      { order: "1" },
      { ...ORDER, note: "" },
    ]) {
      gate.edit("refund", edit);
      await assert.rejects(gate.guard("refund", echo)(ORDER), /cannot take the approved arguments/);
    }
    assert.deepEqual(await gate.guard("refund", echo, { schema })(ORDER), { ...ORDER, note: "" });
  });

  it("is not asked about a value that a reviewer would not see as it is", async () => {
    const gate = new FakeGate();
    for (const ids of [2 ** 53, 1n, Number.NaN, new Set([1]), [undefined], () => 1]) {
      await assert.rejects(gate.authorize("refund", { ids }), /cannot be shown to a reviewer: `ids/);
    }
    assert.deepEqual(gate.requests, []);
  });
});
