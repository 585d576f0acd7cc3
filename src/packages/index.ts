export { accepts, type Installed, isConsistent, PYTHON } from './companions.ts';
export { Consent, type ConsentOptions } from './consent.ts';
export { Indexes } from './indexes.ts';
export * from './mirror/index.ts';
export { Order } from './order.ts';
export { fits, isRelease } from './supply.ts';
export { pythonOf, Swaps } from './swaps.ts';
