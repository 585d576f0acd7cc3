export { planShake, SHAKEN_FIELDS } from './plan.ts';
export { shake } from './shake.ts';
