export { type Arm, explainByRates, type RateQuestion } from './explain.ts';
export { missedRate, percent } from './statistics.ts';
