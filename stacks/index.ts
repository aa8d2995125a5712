export type { FirnConfig } from '../model/config/schema.ts';
export { Firn, type FirnProps } from './firn.ts';
export type { FirnStack } from './shared/firn-stack.ts';
