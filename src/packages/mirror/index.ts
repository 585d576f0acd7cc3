export { isCurrent, type MirrorOptions, offer, provide } from './provide.ts';
