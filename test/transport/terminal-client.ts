// A small user of `connect` for tests to run on a real terminal. Its argument is a list of routes, as JSON.
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { connect, type Route } from '../../src/transport/index.ts';

const { routes, hold, terminal, inTurn } = JSON.parse(process.argv[2] ?? '') as {
  routes: Route[];
  hold: boolean;
  terminal: boolean;
  inTurn: boolean;
};
const controller = new AbortController();
const interrupted = new Promise((resolve) => process.on('SIGINT', resolve)).then(() => controller.abort());
const withTerminal = terminal ? pLimit(1) : undefined;

const turns = pLimit(inTurn ? 1 : routes.length);

await Promise.all(routes.map((route) => turns(() => use(route))));

async function use(route: Route): Promise<void> {
  try {
    const link = await connect(route, {
      name: 'box',
      script: 'cat',
      signal: controller.signal,
      onStep() {},
      onNotice: (notice) => console.log(`notice: ${notice}`),
      withTerminal,
    });
    if (hold) {
      console.log('holding');
      await interrupted;
    }
    link.input.end('linked\n');
    for await (const line of createInterface({ input: link.output })) console.log(`result: ${line}`);
    await link.close(60_000);
  } catch (error) {
    console.log(`result: ${(error as { code?: string }).code ?? error}`);
  }
}
