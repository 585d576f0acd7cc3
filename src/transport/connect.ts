import { interrupted } from '../error.ts';
import type { ConnectOptions, Link, Route } from './link.ts';
import { connectExec, connectProcess } from './local.ts';
import { connectSsh } from './ssh/choose-client.ts';

/** Starts `options.script` at the far end of `route`. */
export async function connect(route: Route, options: ConnectOptions): Promise<Link> {
  if (/['!\\\n]/.test(options.script))
    throw new TypeError('The script holds a character that a login shell would alter.');
  if (options.signal.aborted) throw interrupted();
  try {
    if (route.kind === 'process') return await connectProcess(options);
    if (route.kind === 'exec') return await connectExec(route.argv, options);
    return await connectSsh(route, options);
  } catch (error) {
    throw options.signal.aborted ? interrupted() : error;
  }
}
