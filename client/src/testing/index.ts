export { type Step, STEPS } from '../steps.ts';
export type { Buyer, BuyerOptions, TakeOptions } from './buyer.ts';
export { type Duration, TestOarlock, type TestOarlockOptions } from './test-oarlock.ts';
