/** What `run` and `verify` add to a result. */
export const gateShape = {};
