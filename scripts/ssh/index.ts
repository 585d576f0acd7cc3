export { findProgram, listProcesses } from './children.ts';
export { canStartDropbear, startDropbear } from './dropbear.ts';
export { makeKey } from './keys.ts';
export { startOpenSsh } from './openssh.ts';
export { startProxy, type TcpProxy } from './proxy.ts';
export type { HostEntry, ServerOptions, SshServer } from './server.ts';
export { startSsh2Server } from './ssh2-server.ts';
