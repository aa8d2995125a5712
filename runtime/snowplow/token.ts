import { FirnError } from '../core/errors.ts';
import type { Position } from './state.ts';

/** A token is `format:next offset:checked offset:errors`. The last two date from its sending. */
const TOKEN = /^1:(\d+):(\d+):(\d+)$/;

export function parseToken(
  token: string | undefined,
): { next: number; checked: Position } | undefined {
  if (token === undefined) return undefined;
  const [, next, checked, errors] = TOKEN.exec(token) ?? [];
  if (next)
    return { next: Number(next), checked: { next: Number(checked), errors: Number(errors) } };
  const remedy = 'upgrade Firn to the release that wrote it, or stop the other writer';
  throw new FirnError('refused', `the channel has the unknown token "${token}"`, remedy);
}

export const printToken = (next: number, checked: Position): string =>
  `1:${next}:${checked.next}:${checked.errors}`;
