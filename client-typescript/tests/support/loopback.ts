import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

type Answer = (request: IncomingMessage, body: string, response: ServerResponse) => unknown;

/** Somebody else's server, for as long as `work` takes. */
export async function serving<Result>(answer: Answer, work: (url: string) => Promise<Result>): Promise<Result> {
  const server = createServer(async (request, response) => answer(request, await text(request), response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.close().closeAllConnections();
  }
}
