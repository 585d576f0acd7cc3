export { Breaker } from '../breaks/breaker.ts';
