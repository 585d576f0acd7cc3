export { isWithin, moveToHide } from './leads.ts';
export { swapMoves } from './moves.ts';
export { describeServices, needsFor, servicesOf } from './opening.ts';
export { type Bisected, withRelease } from './releases.ts';
export { divergenceOf, type Selections, selectionsFor } from './selections.ts';
export { sharpen } from './sharpen.ts';
export { usesOf, variablesRead } from './traces.ts';
export { type DescribedSides, describeVersions, factsOf, obstacleTo } from './versions.ts';
export { type Answers, type SideWithRun, targetOf, unlessCutShort, type WhyOptions, why } from './why.ts';
