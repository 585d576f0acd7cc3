export * from './check/index.ts';
export * from './gate/index.ts';
export * from './prove/index.ts';
