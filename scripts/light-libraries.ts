import { relative } from 'node:path';
import type { Plugin } from 'esbuild';
import { sha256 } from '../src/text/sha256.ts';

const ASCII_FIRST = `export default (text, options) =>
  typeof text === 'string' && /^[ -~]*$/.test(text) ? text.length : require('string-width').default(text, options);`;

/** Keeps what libraries do on being loaded, and twinrun has no use for, out of every start. */
export const lightLibraries: Plugin = {
  name: 'light-libraries',
  setup({ onResolve, onLoad }) {
    // string-width loads Unicode's tables, which takes a third as long as starting Node. ASCII needs none of them.
    onResolve({ filter: /^string-width$/ }, ({ kind, resolveDir }) =>
      kind === 'import-statement'
        ? { namespace: 'ascii-first', path: sha256(relative('.', resolveDir)), pluginData: resolveDir }
        : undefined,
    );
    onLoad({ namespace: 'ascii-first', filter: /./ }, ({ pluginData }) => ({
      contents: ASCII_FIRST,
      resolveDir: pluginData,
    }));
    // ssh2's SFTP, server and key generator, and its HTTP agents, which load all of Node's HTTP and TLS code.
    onLoad({ filter: /node_modules\/ssh2\/lib\/protocol\/SFTP\.js$/ }, () => ({
      contents: 'exports.SFTP = class {};',
    }));
    onLoad({ filter: /node_modules\/ssh2\/lib\/(?:server|keygen|http-agents)\.js$/ }, () => ({
      contents: 'module.exports = {};',
    }));
  },
};
