export { connect } from './connect.ts';
export type { ConnectOptions, Link, Route } from './link.ts';
export { prompt } from './prompt.ts';
export { checkDestination, parseDestination } from './ssh/destination.ts';
export { readSshConfig } from './ssh/system-config.ts';
