export * from './host/index.ts';
export * from './log/index.ts';
export * from './rates/index.ts';
export * from './search/index.ts';
export * from './shake/index.ts';
